# Use this in place of reconbench.yml to spread the work over several jobs. It has the same name, so
# reconbench-comment.yml posts its verdict too. It runs the pull request's code: never move it to pull_request_target.
name: reconbench
on: pull_request
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false # A shard of a hunt fails on a finding, and the others should still finish.
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          fetch-depth: 2 # The merge commit's first parent is the base.
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - id: reconbench
        uses: reconbench/reconbench@main # Name your own copy of the repository, at a commit.
        with:
          command: compare # or hunt
          args: --shard=${{ matrix.shard }}/${{ strategy.job-total }}
          fail-on-inconclusive: false # The merge decides.
      - if: ${{ !cancelled() && steps.reconbench.outputs.results != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: reconbench-shard-${{ matrix.shard }}
          path: ${{ steps.reconbench.outputs.results }}
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }} # GitHub counts a skipped job as passed, so this one runs after a failed shard too.
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6 # The annotations need the names of the files.
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - uses: actions/download-artifact@v8
        with:
          pattern: reconbench-shard-*
          path: ${{ runner.temp }}/shards
      - id: reconbench
        uses: reconbench/reconbench@main # The same commit as above.
        with:
          command: merge
          shards: ${{ runner.temp }}/shards
      - if: ${{ !cancelled() && steps.reconbench.outputs.results != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: reconbench
          path: ${{ steps.reconbench.outputs.results }}
          overwrite: true
