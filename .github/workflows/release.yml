# Tests lanepipe on each system, and packs the program and the Python wheel there.
name: release

on:
  push:
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test-and-pack:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, ubuntu-22.04-arm, macos-14, windows-2022]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Rust
        run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0

      - name: Test
        run: cargo test --locked --workspace
      - name: Pack the program
        run: cargo xtask dist
      - name: Check the packed program's cpu path against the emulator and the baseline
        run: |
          target/release/lanepipe devices
          target/release/lanepipe verify --device emu --quick
          target/release/lanepipe bench suite --device cpu --no-times -o suite.json
          target/release/lanepipe bench compare benches/baseline.json suite.json
      - name: Pack the wheel
        run: python -m pip wheel --no-deps --wheel-dir target/dist .
      - name: Test the wheel
        run: |
          python -m pip install target/dist/*.whl pillow pytest
          python -m pytest python/tests

      - uses: actions/upload-artifact@v4
        with:
          name: lanepipe-${{ matrix.system }}
          path: target/dist/*
          if-no-files-found: error
