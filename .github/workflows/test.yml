name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  lavapipe:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: scripts/test
