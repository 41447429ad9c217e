name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: golang:1.27-bookworm # the scripts install Debian's packages
      options: --privileged --init # the sandbox's tests and the full disk's make namespaces
    env:
      GOTOOLCHAIN: auto
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          git config --global --add safe.directory "$PWD"
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends python3-pip
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: brew install ripgrep tmux
      - run: go test ./...
