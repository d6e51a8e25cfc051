name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  locked:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-latest, python: "3.11" }
          - { system: ubuntu-latest, python: "3.14" }
          - { system: macos-latest, python: "3.13" }
          - { system: macos-15-intel, python: "3.12" }
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m venv .venv
      - run: ./run_all.sh test

  # Windows has no run_all.sh, so this follows the README's steps.
  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -c requirements.lock -e ".[notebooks,dask,test]"
      - run: python -m compendium test

  # The lowest versions that pyproject.toml allows. Lint and types belong to the locked tools.
  oldest:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pipx run uv pip install --system --resolution lowest-direct -e ".[notebooks,dask,test]"
      - run: python -m pytest -q
      - run: ./run_all.sh --quick
