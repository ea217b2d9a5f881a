name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # scripts/setup takes Node, actionlint and bubblewrap from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      # These four need bubblewrap, or the `script` of Linux.
      - run: >-
          cargo test --locked --no-fail-fast --
          --skip pi_works_inside_bubblewrap
          --skip where_no_parent_process_can_be_read
          --skip a_terminal_gets_one_live_line
          --skip a_key_command_has_no_terminal_to_hang_on

  # The end-to-end tests need Unix, so cargo leaves them out here and scripts/smoke tries the hooks.
  windows:
    runs-on: windows-2025
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo test --locked --no-fail-fast
      - run: cargo build --locked
      - run: PATH="$PWD/target/debug:$PATH" scripts/smoke
