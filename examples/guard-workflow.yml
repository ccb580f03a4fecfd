# Judges each pull request against its base, on a runner with no GPU. Copy this to
# .github/workflows/guard.yml of a crate that has a benches/guard.rs, and put in lanepipe's URL.
name: guard
on: pull_request
permissions:
  contents: read

jobs:
  guard:
    runs-on: ubuntu-latest
    env:
      LANEPIPE_REPOSITORY: REPOSITORY
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install lanepipe
        run: |
          rustup component add rust-src
          cargo install --locked --no-default-features --git "$LANEPIPE_REPOSITORY" lanepipe
      - name: Measure the base and the change
        run: |
          mkdir "$RUNNER_TEMP/guard"
          for commit in "$BASE" "$GITHUB_SHA"; do
            git checkout --quiet --force "$commit"
            lanepipe ptx .
            cargo bench --bench guard -- --device emu --no-times --commit "$commit" \
              -o "$RUNNER_TEMP/guard/$commit.json"
          done
      - name: Compare them
        working-directory: ${{ runner.temp }}/guard
        # Add --manifest "$GITHUB_WORKSPACE/policy.toml" for thresholds of your own.
        run: >
          lanepipe bench compare "$BASE.json" "$GITHUB_SHA.json"
          --require counters --improvements-pass
          --markdown "$GITHUB_STEP_SUMMARY" --junit results.xml --html report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: guard
          path: ${{ runner.temp }}/guard
