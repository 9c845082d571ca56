name: reconbench
description: Compare a Kubernetes controller at a pull request with its base, and fail on a significant regression.
branding: {icon: bar-chart-2, color: blue}

inputs:
  command:
    description: The command to run, which is `compare`, `hunt` or `merge`.
    default: compare
  base:
    description: >-
      The git ref to compare against. It is fetched if the clone lacks it. The default is what the pull request
      was merged onto, in the commit that is checked out. Outside a pull request, `hunt` needs none.
    default: ""
  subject:
    description: The subject file. The default is .reconbench/subject.yaml.
    default: ""
  args:
    description: More arguments for the command, one to a line.
    default: ""
  shards:
    description: For `merge`, the folder that holds the result folder of each shard.
    default: ""
  working-directory:
    description: The folder of the operator's module.
    default: .
  fail-on-inconclusive:
    description: With `false`, an inconclusive result is a warning and the step succeeds, unless trials are missing.
    default: "true"
  cache:
    description: With `false`, nothing is read from or saved to the Actions cache.
    default: "true"
  token:
    description: The token for fetching the base and its submodules. It is not passed to the builds or the operator.
    default: ${{ github.token }}

outputs:
  outcome:
    description: One of `passed`, `failed`, `inconclusive`, `error` (there is no verdict) and `partial` (a shard).
    value: ${{ steps.report.outputs.outcome || 'error' }}
  results:
    description: The result folder.
    value: ${{ steps.run.outputs.results }}
  comment:
    description: The Markdown file to post on the pull request.
    value: ${{ steps.run.outputs.comment }}

# Inputs reach the scripts through env, so that none is ever read as shell text.
runs:
  using: composite
  steps:
    - name: Check the inputs and name the caches
      id: prepare
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        SUBJECT: ${{ inputs.subject }}
        ARGS: ${{ inputs.args }}
        SHARDS: ${{ inputs.shards }}
        FOLDER: ${{ inputs.working-directory }}
        FAIL_ON_INCONCLUSIVE: ${{ inputs.fail-on-inconclusive }}
        CACHE: ${{ inputs.cache }}
      run: |
        refuse() { echo "::error title=reconbench::$1"; exit 2; }
        [[ $COMMAND =~ ^(compare|hunt|merge)$ ]] || refuse "The input 'command' must be compare, hunt or merge."
        [[ $FAIL_ON_INCONCLUSIVE =~ ^(true|false)$ ]] || refuse "The input 'fail-on-inconclusive' must be true or false."
        [[ $CACHE =~ ^(true|false)$ ]] || refuse "The input 'cache' must be true or false."
        [[ $COMMAND != merge || -n $SHARDS ]] || refuse "The command merge needs the input 'shards'."
        command -v jq >/dev/null || refuse "The action needs jq. Install it in an earlier step."
        [ "$CACHE" = true ] || exit 0
        # The action's ref may be a branch, so only its files tell one version from the next.
        source=$(cd "$GITHUB_ACTION_PATH" && find . \( -path ./.git -o -path ./bin -o -path ./results \) -prune -o -type f -print0 |
          LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
        job=$(printf '%s\0' "$COMMAND" "$FOLDER" "$SUBJECT" "$ARGS" | sha256sum)
        prefix=reconbench-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}
        printf 'program=%s\nbuilds=%s\n' "$prefix-program-${source:0:32}" "$prefix-builds-${job:0:16}-" >>"$GITHUB_OUTPUT"

    - name: Find the base
      id: base
      if: ${{ inputs.command != 'merge' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base }}
        PR_BASE: ${{ github.event.pull_request.base.sha }}
        PR_HEAD: ${{ github.event.pull_request.head.sha }}
        TOKEN: ${{ inputs.token }}
        GIT_TERMINAL_PROMPT: "0"
      run: |
        say() {
          local text=${2//%/%25}
          text=${text//$'\r'/%0D}
          printf '::%s title=reconbench::%s\n' "$1" "${text//$'\n'/%0A}"
        }
        # The clone's own credentials come first. The token goes only to this GitHub server, and into no file.
        fetch() {
          local fetch=(git -C "$1" fetch --quiet --no-recurse-submodules) n=${GIT_CONFIG_COUNT:-0} secret
          if [ "$(git -C "$1" rev-parse --is-shallow-repository)" = true ]; then fetch+=(--depth=1); fi
          fetch+=(--end-of-options origin "$2")
          if [ -z "$TOKEN" ]; then "${fetch[@]}"; return; fi
          if "${fetch[@]}" 2>/dev/null; then return; fi
          secret=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
          echo "::add-mask::$secret"
          (
            # The empty value drops any header that the clone has, since the server refuses two.
            for header in "" "Authorization: Basic $secret"; do
              export "GIT_CONFIG_KEY_$n=http.$GITHUB_SERVER_URL/.extraheader" "GIT_CONFIG_VALUE_$n=$header"
              n=$((n + 1))
            done
            GIT_CONFIG_COUNT=$n "${fetch[@]}"
          )
        }
        # A shallow submodule has the head's commit, but may lack the base's.
        submodules() {
          local entry path commit
          while IFS= read -r -d '' -u 3 entry; do
            path=$1${entry#*$'\t'} commit=${entry%%$'\t'*}
            commit=${commit##* }
            if [ ! -e "$path/.git" ]; then
              absent+=("${path#./}")
            elif git -C "$path" cat-file -e "$commit" 2>/dev/null || fetch "$path" "$commit"; then
              submodules "$path/" "$commit"
            else
              say error "Cannot fetch the commit $commit of the submodule ${path#./}. Set the input 'token' to one that can read it."
              exit 2
            fi
          done 3< <(git -C "$1" ls-tree -r -z "$2" | grep -z '^160000 ')
        }

        cd "$(git rev-parse --show-toplevel)"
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
        if [ -z "$BASE" ] && [ "$COMMAND" = compare ]; then
          say error "Outside a pull request, reconbench needs the input 'base'."
          exit 2
        fi
        if [ -n "$BASE" ] && ! git rev-parse --quiet --verify --end-of-options "$BASE^{commit}" >/dev/null; then
          if ! fetch . "${BASE#origin/}"; then
            say error "Cannot fetch the base $BASE. Check its spelling, and that the input 'token' can read the repository."
            exit 2
          fi
          BASE=$(git rev-parse FETCH_HEAD)
        fi
        absent=()
        for revision in HEAD ${BASE:+"$BASE"}; do submodules ./ "$revision"; done
        if [ ${#absent[@]} -gt 0 ]; then
          say warning "The builds lack the submodules that are not checked out: $(printf '%s\n' "${absent[@]}" | sort -u | paste -sd ' ' -). If the operator needs them, give actions/checkout 'submodules: recursive'."
        fi
        printf %s "$BASE" >"$RUNNER_TEMP/reconbench-base"

    - name: Restore reconbench
      id: program
      if: ${{ inputs.cache == 'true' }}
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/reconbench
        key: ${{ steps.prepare.outputs.program }}

    - name: Build reconbench
      id: build
      if: ${{ steps.program.outputs.cache-hit != 'true' }}
      shell: bash
      # The job's Go and its settings are the operator's. With GOTOOLCHAIN=auto, go gets the version that reconbench needs.
      env:
        GOTOOLCHAIN: auto
        GOWORK: "off"
        GOEXPERIMENT: ""
      run: |
        if ! go build -C "$GITHUB_ACTION_PATH" -mod=readonly -buildvcs=false -o "$RUNNER_TEMP/reconbench" ./cmd/reconbench; then
          echo "::error title=reconbench::Cannot build reconbench. The job needs Go 1.21 or later, and access to a module proxy."
          exit 2
        fi

    - name: Save reconbench
      if: ${{ inputs.cache == 'true' && steps.program.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/reconbench
        key: ${{ steps.prepare.outputs.program }}

    - name: Restore the builds and the cases
      if: ${{ inputs.cache == 'true' && inputs.command != 'merge' }}
      uses: actions/cache/restore@v5
      with:
        path: |
          ${{ runner.temp }}/reconbench-cache/revisions
          ${{ runner.temp }}/reconbench-cache/cases
        key: ${{ steps.prepare.outputs.builds }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.builds }}

    - name: Run reconbench
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        SUBJECT: ${{ inputs.subject }}
        ARGS: ${{ inputs.args }}
        SHARDS: ${{ inputs.shards }}
        FAIL_ON_INCONCLUSIVE: ${{ inputs.fail-on-inconclusive }}
        CACHE: ${{ inputs.cache }}
      run: |
        # setup-go sets this to local, under which a revision whose go.mod asks for a newer Go does not build.
        if [ "$GOTOOLCHAIN" = local ]; then export GOTOOLCHAIN=auto; fi
        if [ "$CACHE" = true ]; then
          # The cluster's binaries stay where the runner has them.
          installs=${RECONBENCH_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/reconbench}/k8s
          export RECONBENCH_CACHE_DIR=$RUNNER_TEMP/reconbench-cache
          mkdir -p "$installs" "$RECONBENCH_CACHE_DIR"/{revisions,cases}
          ln -sfn "$(cd "$installs" && pwd -P)" "$RECONBENCH_CACHE_DIR/k8s"
          touch "$RECONBENCH_CACHE_DIR/started"
        fi

        results=$(mktemp -d "$RUNNER_TEMP/reconbench-results.XXXXXX")
        echo "results=$results" >>"$GITHUB_OUTPUT"
        args=(--out="$results")
        if [ "$COMMAND" != merge ] && [ -s "$RUNNER_TEMP/reconbench-base" ]; then args+=(--base="$(<"$RUNNER_TEMP/reconbench-base")"); fi
        while IFS= read -r arg; do
          if [ -n "$arg" ]; then args+=("$arg"); fi
        done <<<"$ARGS"
        if [ "$COMMAND" != merge ]; then
          args+=(${SUBJECT:+-- "$SUBJECT"})
        elif [ -e "$SHARDS/outcome" ]; then
          args+=(-- "$SHARDS") # download-artifact makes no subfolder if only one artifact matches.
        else
          args+=(-- "$SHARDS"/*/)
        fi

        # The output quotes the operator, whose text the runner must not take for a workflow command.
        pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$pause"
        status=0
        "$RUNNER_TEMP/reconbench" "$COMMAND" "${args[@]}" 2>&1 || status=$?
        printf '\n::%s::\n' "$pause"

        holds() { jq -e "$2" "$results/$1" >/dev/null 2>&1; }
        outcome=error
        if [ $status = 1 ]; then
          outcome=failed
        elif [ $status = 0 ] && { holds run.json '.shard.count > 1' || holds hunt.json '.shard.count > 1'; }; then
          outcome=partial
        elif [ $status = 0 ]; then
          # An informational gate and --quick exit 0 without passing.
          outcome=$(jq -er .gate.outcome "$results/summary.json" 2>/dev/null) || outcome=passed
        elif [ $status = 3 ] && { holds summary.json '.gate.outcome == "inconclusive"' || holds hunt.json .finished; }; then
          outcome=inconclusive
          if [ "$FAIL_ON_INCONCLUSIVE" = false ] && ! holds summary.json .gate.incomplete; then status=0; fi
        fi
        echo "$outcome" >"$results/outcome"

        if [ "$outcome" = error ]; then
          echo "**There is no verdict.** reconbench stopped with exit code $status, for example because a revision does not compile. The job's log says why." |
            tee "$results/comment.md" >>"$GITHUB_STEP_SUMMARY"
        elif [ -e "$results/hunt.json" ]; then
          tee "$results/comment.md" <"$results/report.md" >>"$GITHUB_STEP_SUMMARY"
        fi
        echo "comment=$results/comment.md" >>"$GITHUB_OUTPUT"
        exit $status

    - name: Annotate the verdict and its lines
      id: report
      if: ${{ !cancelled() && steps.run.outputs.comment != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RESULTS: ${{ steps.run.outputs.results }}
      run: |
        outcome=$(<"$RESULTS/outcome")
        echo "outcome=$outcome" >>"$GITHUB_OUTPUT"
        case $outcome in
          partial) exit ;;
          error) echo "::error title=reconbench has no verdict::It stopped before it could judge. The log says why."; exit ;;
        esac
        file=$RESULTS/summary.json
        if [ -e "$RESULTS/hunt.json" ]; then file=$RESULTS/hunt.json; fi
        jq -r --arg outcome "$outcome" --arg here "$(git rev-parse --show-prefix 2>/dev/null)" \
          --rawfile tracked <(git -c core.quotePath=false ls-files --full-name ':/*.go' ':/*go.mod' 2>/dev/null) '
          def swap(a; b): split(a) | join(b);
          def data: swap("%"; "%25") | swap("\r"; "%0D") | swap("\n"; "%0A");
          def property: data | swap(":"; "%3A") | swap(","; "%2C");
          def places: scan("[^\\s(]+\\.go:[0-9]+");
          def ends(tail): "/" + . | endswith("/" + tail);

          ($tracked | split("\n")) as $files
          | ([$files[] | select(ends("go.mod")) | rtrimstr("go.mod") | select(. as $dir | $here | startswith($dir))] | max_by(length) // "") as $root
          # A whole path starts at the module. Of a panic or a caller, only the name of the file is known.
          | def tracked($whole):
              . as $name | [$files[] | select(ends($name))]
              | (map(select($whole and . == $root + $name)), map(select(startswith($root))), .) | select(length == 1)[0];

          # A sentence can also name a line of the base, so only those count that the result gives for the head.
          .sides[-1] as $head
          | [ (.reach.changed.missed[]?, (.findings[]? | select(.side == $head).line // empty) | {place: split(" or ")[], whole: true}),
              ((.metrics[]?.values[], .leaks[]?) | select(.side == $head).cause.contributors[]? | select(.change > 0 and .line)
                | {place: (.line | split(" or ")[]), whole: (.by != "caller")}),
              ((.crashes[]? | select(.side == $head).frame), .exploration.findings[]?.frame, .findings[]?.signs[]? | {place: (strings | places), whole: false})
            ] as $named
          | (.opening // ["Findings of the hunt: \(.findings | length). The summary of the job has the report.",
              (.findings[]? | "Wrong: \(.kind): \(.signs | join(", "))")]) as $sentences
          | "::\({failed: "error", inconclusive: "warning"}[$outcome] // "notice") title=reconbench%3A \($outcome)::\($sentences | join("\n") | data)",
            ([ $sentences[] | select(test("^(Better|Fixed): ") | not) as $sentence
              | [splits("the reference.s \\S+( or \\S+)*") | places][] as $short
              | $named[] | select(.place | ends($short))
              | .whole as $whole | (.place | capture("^(?<name>.*):(?<line>[0-9]+)$")) as $at
              | first($at.name | tracked($whole)) as $path
              | (if $outcome == "failed" and ($sentence | test("^(Wrong|Worse|New finding): ")) then "error" else "warning" end) as $level
              | "::\($level) file=\($path | property),line=\($at.line),title=reconbench::\($sentence | data)"
            ] | unique[])
          ' "$file" || echo "::warning title=reconbench::The result could not be read for annotations."

    - name: Drop the builds that this run did not use
      id: prune
      if: ${{ !cancelled() && inputs.cache == 'true' && inputs.command != 'merge' && steps.run.outputs.comment != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        # A revision's copy includes these, and they may hold secrets. Any pull request can read the cache.
        if [ -n "$(git ls-files --others -- ':(top,glob)**/.reconbench/**' ':(top,glob,exclude)**/.reconbench/schemas/**')" ]; then
          echo "The builds are not saved to the Actions cache, because .reconbench has files that git does not track."
          exit
        fi
        # A submodule may be private, although the repository is not. A revision can also have one that has since been removed.
        if [ -d "$(git rev-parse --git-path modules)" ] || [ -n "$(git submodule foreach --quiet 'echo "$name"')" ]; then
          echo "The builds are not saved to the Actions cache, because they hold the source of submodules."
          exit
        fi
        cd "$RUNNER_TEMP/reconbench-cache"
        if [ -n "$(find revisions -mindepth 1 -maxdepth 1 -newer started)" ]; then
          find revisions -mindepth 1 -maxdepth 1 ! -newer started -exec rm -rf {} +
          echo save=true >>"$GITHUB_OUTPUT"
        fi

    # actions/cache by itself saves only when the job succeeds, and the cases of a failed run matter most.
    - name: Save the builds and the cases
      if: ${{ !cancelled() && steps.prune.outputs.save == 'true' }}
      uses: actions/cache/save@v5
      with:
        path: |
          ${{ runner.temp }}/reconbench-cache/revisions
          ${{ runner.temp }}/reconbench-cache/cases
        key: ${{ steps.prepare.outputs.builds }}${{ github.run_id }}-${{ github.run_attempt }}
