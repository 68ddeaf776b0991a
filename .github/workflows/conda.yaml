name: Conda

on:
  schedule:
    - cron: "17 4 * * 1"  # each Monday
  workflow_dispatch:

permissions:
  contents: read

jobs:
  demo:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      PIP_NO_CACHE_DIR: "1"
    steps:
      - name: Make room for two environments of over 6 GB each
        run: sudo rm -rf /usr/local/lib/android
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: conda-incubator/setup-miniconda@v4
        with:
          miniforge-version: latest
          activate-environment: ""
      - run: make test-conda
