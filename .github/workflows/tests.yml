name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: bash .ci/run

  # The other tests confine learners' code or send signals, which needs Linux.
  other:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: pip install --constraint constraints.txt --editable ".[test]"
      - run: playwright install --only-shell chromium
      - run: >-
          pytest -n auto --dist loadfile
          tests/activities tests/analysis tests/export tests/further tests/intake tests/lesson
          tests/platforms tests/site tests/stats tests/project/test_learners_wheel.py
          --ignore tests/export/test_round_trip.py --ignore tests/site/test_start_and_book.py
          --ignore tests/activities/test_jupyterlab.py
      - run: python -m autograder.demo demo --unconfined
