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
      - uses: actions/download-artifact@v4
        with:
          name: reconbench
          path: ${{ runner.temp }}/results
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        run: |
          number=$(gh pr list --search "$HEAD_SHA" --json number,headRefOid \
            --jq 'map(select(.headRefOid == env.HEAD_SHA))[0].number // empty')
          if [ -n "$number" ]; then
            gh pr comment "$number" --edit-last --create-if-none --body-file "$RUNNER_TEMP/results/comment.md"
          fi
