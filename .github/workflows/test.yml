name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  cpu:
    runs-on: ubuntu-latest # comes with Chromium
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make test

  # A job waits for ever for a runner that does not exist. So this one runs only where the
  # repository variable GPU_RUNNER holds a runner's label. The condition does not protect that
  # runner, since a pull request can edit this file: CONTRIBUTING.md says what does.
  gpu:
    if: vars.GPU_RUNNER != '' && github.event_name == 'push'
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 240
    env:
      TDTUTOR_SCALE: paper
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: make install EXTRAS=dev,gpu
      - name: Fail unless JAX sees a GPU
        run: .venv/bin/python -c "import jax; print(jax.devices('gpu'))"
      - name: Run every chapter under nbmake, and build the book
        run: make book EXTRAS=dev,gpu JOBS=1
      - uses: actions/upload-artifact@v7
        with:
          name: book-at-paper-scale
          path: book/_build/html
