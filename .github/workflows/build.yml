name: Test and build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: python dev.py test
      - run: python dev.py build
      - name: Its commands print
        run: dist/QuorumNav/QuorumNav robot info jackal | grep -i jackal
        shell: bash
      - uses: actions/upload-artifact@v4
        with:
          name: QuorumNav-${{ matrix.system }}
          path: dist/QuorumNav-*
