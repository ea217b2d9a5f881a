name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        target:
          - x86_64-unknown-linux-gnu
          - aarch64-unknown-linux-gnu
          - x86_64-apple-darwin
          - aarch64-apple-darwin
          - x86_64-pc-windows-gnu
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag names this version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      # scripts/package takes its Rust toolchain from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/package "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  # Everything is cross-built, so each wheel must work on its own system before it is released.
  try:
    needs: build
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, system: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, system: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, system: macos-15-intel }
          - { target: aarch64-apple-darwin, system: macos-15 }
          - { target: x86_64-pc-windows-gnu, system: windows-2025 }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 10
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install --no-index dist/*.whl
      - run: scripts/smoke

  attach:
    needs: try
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: sha256sum -- *.whl *.tar.gz *.zip >SHA256SUMS
        working-directory: dist
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
