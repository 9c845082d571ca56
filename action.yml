name: reconbench
description: Compare a Kubernetes controller at a pull request with its base, and fail on a significant regression.
branding: {icon: bar-chart-2, color: blue}

inputs:
  base:
    description: >-
      The git ref to compare against. It is fetched if the clone lacks it. The default is what the pull request
      was merged onto, in the commit that is checked out.
    default: ""
  subject:
    description: The subject file. The default is .reconbench/subject.yaml.
    default: ""
  args:
    description: More arguments for `reconbench compare`, one to a line.
    default: ""
  working-directory:
    description: The folder of the operator's module.
    default: .

outputs:
  results:
    description: The result folder.
    value: ${{ steps.compare.outputs.results }}
  comment:
    description: The Markdown file to post on the pull request.
    value: ${{ steps.compare.outputs.comment }}

# Inputs reach the scripts through env, so that none is ever read as shell text.
runs:
  using: composite
  steps:
    - name: Build reconbench
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/reconbench" ./cmd/reconbench

    - name: Compare
      id: compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        PR_BASE: ${{ github.event.pull_request.base.sha }}
        PR_HEAD: ${{ github.event.pull_request.head.sha }}
        SUBJECT: ${{ inputs.subject }}
        ARGS: ${{ inputs.args }}
      run: |
        if [ -z "$BASE" ] && [ -n "$PR_HEAD" ]; then
          # The event's base can be older than the first parent of GitHub's merge commit. A shallow clone hides
          # the parents from rev-parse, but not from cat-file.
          read -r first second _ <<<"$(git cat-file commit HEAD | sed -n '/^$/,$!s/^parent //p' | tr '\n' ' ')"
          if [ "$second" = "$PR_HEAD" ]; then
            BASE=$first
          else
            BASE=$(git merge-base "$PR_BASE" HEAD 2>/dev/null || echo "$PR_BASE")
          fi
        fi
        if [ -z "$BASE" ]; then
          echo "Outside a pull request, reconbench needs the input 'base'." >&2
          exit 2
        fi
        if ! git rev-parse --quiet --verify --end-of-options "$BASE^{commit}" >/dev/null; then
          depth=()
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then depth=(--depth=1); fi
          git fetch "${depth[@]}" --end-of-options origin "$BASE"
          BASE=$(git rev-parse FETCH_HEAD)
        fi
        results=$(mktemp -d "$RUNNER_TEMP/reconbench-results.XXXXXX")
        printf 'results=%s\ncomment=%s/comment.md\n' "$results" "$results" >>"$GITHUB_OUTPUT"
        args=(--base="$BASE" --out="$results")
        while IFS= read -r arg; do
          if [ -n "$arg" ]; then args+=("$arg"); fi
        done <<<"$ARGS"
        if [ -n "$SUBJECT" ]; then args+=(-- "$SUBJECT"); fi
        "$RUNNER_TEMP/reconbench" compare "${args[@]}"
