# Builds and tests on macOS and Arm. LLVM and the other compilers come from conda-forge.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: ubuntu-24.04-arm
            tests: tests
          # The rest uses what docs/reference/platforms.md lists as missing there.
          - system: macos-15
            tests: &portable >-
              tests/unit/test_trace.py tests/unit/test_ir.py tests/unit/test_saving.py
              tests/oracle/test_calling.py tests/oracle/test_plugins.py
          - system: macos-15-intel
            tests: *portable
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - run: echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - run: make setup
      - run: .venv/bin/passexplorer doctor
      - run: make test ARGS="$TESTS"
        env:
          TESTS: ${{ matrix.tests }}
