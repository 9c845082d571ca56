# Posts the comment that reconbench.yml wrote. This workflow can write, so it checks nothing out and runs
# nothing from the pull request. It treats the artifact as text, and asks GitHub which pull request it was.
name: reconbench-comment
on:
  workflow_run:
    workflows: [reconbench]
    types: [completed]
permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    if: ${{ github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: reconbench
          path: ${{ runner.temp }}/results
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        run: |
          number=$(gh pr list --search "$HEAD_SHA" --json number,headRefOid \
            --jq 'map(select(.headRefOid == env.HEAD_SHA))[0].number // empty')
          [ -n "$number" ] || exit 0
          # Other workflows comment as the same bot, so ours is known by its first line.
          export MARKER='<!-- reconbench -->'
          { printf '%s\n\n' "$MARKER"; cat "$RUNNER_TEMP/results/comment.md"; } >"$RUNNER_TEMP/body.md"
          ours=$(gh api --paginate "repos/$GH_REPO/issues/$number/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id' | tail -n 1)
          if [ -n "$ours" ]; then
            gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/$ours" --field "body=@$RUNNER_TEMP/body.md"
          else
            gh api --silent --method POST "repos/$GH_REPO/issues/$number/comments" --field "body=@$RUNNER_TEMP/body.md"
          fi
