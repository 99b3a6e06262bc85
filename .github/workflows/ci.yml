# Checked with actionlint, but not yet run on hosted machines.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11"]
        include:
          - os: ubuntu-latest
            python: "3.13"
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements*.txt
      - name: Lint, test, build the docs, and run the demo from a wheel
        if: runner.os != 'Windows'
        run: bash .ci/run
      - name: Test and run the demo, without make
        if: runner.os == 'Windows'
        run: |
          pip install -c requirements.txt -c requirements-dev.txt -e ".[test,onnx,video,formats]"
          pytest --numprocesses=2 --dist=loadgroup
          skeljax demo
