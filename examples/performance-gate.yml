# Fails a pull request that makes a benchmark slower. Copy it to .github/workflows/, set the three
# variables below, and set the repository variable PMUSIM_GIT_URL to where pmusim is cloned from.
#
# Both commits are built on one runner, so a new compiler or C library cannot move the numbers.
name: Performance gate

on: pull_request

permissions:
  contents: read

env:
  BUILD: make -j4 benchmark # with -g, and not stripped
  BENCHMARK: ./benchmark
  LIMITS: cycles=1%,kernel_cycles=5%

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Install pmusim
        env:
          PMUSIM_GIT_URL: ${{ vars.PMUSIM_GIT_URL }}
        run: |
          git clone --depth 1 "${PMUSIM_GIT_URL:?set this repository variable}" "$RUNNER_TEMP/pmusim"
          cd "$RUNNER_TEMP/pmusim"
          ./bootstrap
          sudo make install

      # This is the merge of the pull request, whose first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false

      # A replay reads the program's symbols, so it comes before the next build.
      - name: Measure the base and the change
        run: |
          measure() {
            git checkout --quiet --force "$2"
            git clean -qffdx
            bash -ec "$BUILD"
            eval "pmusim record --repeatable -o \"\$RUNNER_TEMP/$1.trace\" -- $BENCHMARK"
            pmusim --trace "$RUNNER_TEMP/$1.trace" --layouts 8 --name "$1" --db "$RUNNER_TEMP/$1.db"
          }
          measure base "$GITHUB_SHA^"
          measure change "$GITHUB_SHA"

      - name: Compare
        run: |
          cd "$RUNNER_TEMP"
          pmusim diff base.db change.db --fail-above "$LIMITS" --markdown | tee -a "$GITHUB_STEP_SUMMARY"
