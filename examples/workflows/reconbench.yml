# Runs the pull request's code, so it has a read-only token and no secret. That makes it safe for forks.
# Never move it to pull_request_target. The verdict appears in the job's summary.
name: reconbench
on: pull_request
permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 45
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
      - if: ${{ !cancelled() && steps.reconbench.outputs.results != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: reconbench
          path: ${{ steps.reconbench.outputs.results }}
          overwrite: true
