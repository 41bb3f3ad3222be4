name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile default && rustup override set 1.95
      - run: .ci/run

  # The tests that need no server, and the wheel.
  others:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 --profile default && rustup override set 1.95
      - run: cargo clippy --locked -- -D warnings
      - run: cargo test --locked --no-fail-fast
      - run: python -m pip install --constraint .ci/requirements.txt maturin
      - run: python .ci/try_wheel.py
