name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make corpus
      - name: Fetch the original collection
        run: |
          url=$(.venv/bin/python -c "from textcat_cli.corpus.reuters import downloads as d; print(d.ORIGINAL_URL)")
          curl --fail --location --retry 3 --output "$RUNNER_TEMP/reuters21578.tar.gz" "$url"
          echo "REUTERS21578=$RUNNER_TEMP/reuters21578.tar.gz" >> "$GITHUB_ENV"
      - run: make test
      - run: make quick
      - run: make smoke
