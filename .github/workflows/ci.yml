name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    name: Linters, secrets, installs and the browser
    runs-on: ubuntu-latest
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq python3-venv python3-dev
      - run: rustup component add clippy rustfmt
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: cargo test --quiet
      - run: python -m pip install --editable ".[dev]"
      - run: python -m pytest -n auto --dist worksteal

  lowest:
    name: The lowest version of each dependency
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make test-lowest

  wheels:
    strategy:
      matrix:
        include:
          - {os: ubuntu-latest, target: x86_64}
          - {os: ubuntu-24.04-arm, target: aarch64}
          - {os: ubuntu-latest, target: x86_64, libc: musllinux_1_2}
          - {os: macos-latest, target: universal2-apple-darwin}
          - {os: windows-latest, target: x64}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: ${{ matrix.libc || 'auto' }}
          args: --release --sdist --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}${{ matrix.libc }}
          path: dist
