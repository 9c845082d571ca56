# Posts the verdict of the workflow named reconbench, as a comment and as a check. This workflow can write, so it
# checks nothing out and runs nothing from the pull request. It treats the artifact as text, and asks GitHub which
# pull request it was.
name: reconbench-comment
on:
  workflow_run:
    workflows: [reconbench]
    types: [completed]
permissions:
  actions: read
  checks: write
  pull-requests: write

jobs:
  comment:
    if: ${{ github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'skipped' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        continue-on-error: true # A run that ended early has no artifact, and must still replace the last verdict.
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
          RUN_URL: ${{ github.event.workflow_run.html_url }}
          RUN_CONCLUSION: ${{ github.event.workflow_run.conclusion }}
        run: |
          number=$(gh pr list --search "$HEAD_SHA" --json number,headRefOid \
            --jq 'map(select(.headRefOid == env.HEAD_SHA))[0].number // empty')
          [ -n "$number" ] || exit 0
          # Other workflows comment as the same bot, so ours is known by its first line.
          export MARKER='<!-- reconbench -->'
          {
            printf '%s\n\n' "$MARKER"
            # GitHub refuses a comment of over 65,536 characters.
            head -c 64000 "$RUNNER_TEMP/results/comment.md" 2>/dev/null ||
              echo "**There is no verdict.** The run ended before reconbench could judge. Its log says why."
            printf '\nFrom [the run](%s) for %s.\n' "$RUN_URL" "$HEAD_SHA"
          } >"$RUNNER_TEMP/body.md"
          ours=$(gh api --paginate "repos/$GH_REPO/issues/$number/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id' | tail -n 1)
          if [ -n "$ours" ]; then
            gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/$ours" --field "body=@$RUNNER_TEMP/body.md"
          else
            gh api --silent --method POST "repos/$GH_REPO/issues/$number/comments" --field "body=@$RUNNER_TEMP/body.md"
          fi
          # A job can only succeed or fail, but a check can also be neutral.
          case $(cat "$RUNNER_TEMP/results/outcome" 2>/dev/null)/$RUN_CONCLUSION in
            passed/*) conclusion=success title=Passed ;;
            inconclusive/*) conclusion=neutral title=Inconclusive ;;
            failed/success) conclusion=neutral title="Failed, but the gate is informational" ;;
            failed/*) conclusion=failure title=Failed ;;
            *) conclusion=failure title="No verdict" ;;
          esac
          gh api --silent --method POST "repos/$GH_REPO/check-runs" --raw-field "conclusion=$conclusion" --raw-field "output[title]=$title" \
            --raw-field "name=reconbench verdict" --raw-field "head_sha=$HEAD_SHA" --field "output[summary]=@$RUNNER_TEMP/body.md"
