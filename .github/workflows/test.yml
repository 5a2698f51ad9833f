name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  llvm-17:
    name: LLVM 17 from apt.llvm.org
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      LLVM: "17"
      CARGO_INCREMENTAL: "0"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: ./x llvm --apt-llvm-org
      - run: ./x test --locked
