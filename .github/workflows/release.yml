name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      NAME: gatecrew-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - if: runner.os == 'macOS'
        run: cargo install --locked --path crates/gatecrew --root "$RUNNER_TEMP/installed"
      - if: runner.os == 'Linux'
        name: Build on an older system, so that glibc 2.35 is enough to run it
        run: |
          docker run --rm --user "$(id -u):$(id -g)" -v "$PWD:/source" -v "$RUNNER_TEMP:/out" -w /source \
            rust:1.95-bookworm cargo install --locked --path crates/gatecrew --root /out/installed
          newest=$({ echo GLIBC_2.35; objdump -T "$RUNNER_TEMP/installed/bin/gatecrew" | grep -o 'GLIBC_[0-9.]*'; } | sort -V | tail -n 1)
          test "$newest" = GLIBC_2.35
      - name: Check the version, and run the demo outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          test "$(installed/bin/gatecrew --version)" = "gatecrew ${GITHUB_REF_NAME#v}"
          installed/bin/gatecrew demo
      - name: Pack
        run: |
          mkdir "$NAME"
          cp "$RUNNER_TEMP/installed/bin/gatecrew" README.md CHANGELOG.md LICENSE-* "$NAME"
          .ci/third-party-licences >"$NAME/THIRD-PARTY.txt"
          tar czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: "*.tar.gz"

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --notes "See CHANGELOG.md." -- *.tar.gz SHA256SUMS
