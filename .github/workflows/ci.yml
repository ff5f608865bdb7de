name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.11"}
          - {os: ubuntu-latest, python: "3.13"}
          - {os: macos-latest, python: "3.13"}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: make corpus
      - run: .ci/fetch-original .venv/bin/python
      - run: make test
      - run: make quick
      - run: make smoke

  # With the extra, and the real English encoder. The other jobs show that all else works without.
  encoders:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install --quiet --editable '.[dev,encoders]'
      - run: pytest tests/encoders tests/formats
      - name: Chunk texts with the newest tokenizers, which transformers may not allow yet
        run: |
          python -m pip install --quiet --upgrade --no-deps tokenizers
          pytest tests/encoders/test_chunker.py

  # A model with an encoder predicts where only ONNX Runtime is installed.
  onnx:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install --quiet '.[onnx]'
      - run: echo "crude price" | textcat predict tests/formats/model-6-encoders.model --explain

  oldest:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make corpus
      - run: .ci/fetch-original .venv/bin/python
      - run: make oldest

  # Without make, which Windows users seldom have. The linters' verdict is the same everywhere.
  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install --quiet --editable '.[dev]'
      - run: textcat data fetch
      - run: .ci/fetch-original python
      - run: python -m build --outdir dist
      - name: Use the wheel as a newcomer would, in the system's own code page
        run: python .ci/smoke.py dist
      - run: pytest --numprocesses auto
        env:
          PYTHONUTF8: "1" # the tests' own files are written without naming an encoding
