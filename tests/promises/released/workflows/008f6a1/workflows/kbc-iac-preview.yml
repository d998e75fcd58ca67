# Written by `kbc-iac init --github --preview`. Keeps a development branch for each open pull request.
# Anyone who can push a branch to this repository can use KBC_PREVIEW_TOKEN. To stop previews, delete this file.
name: kbc-iac preview

on:
  pull_request:
    types: [opened, synchronize, reopened, closed]
    branches: ["main", "master"]

permissions: {}

concurrency:
  group: kbc-iac-preview-${{ github.event.pull_request.number }}
  cancel-in-progress: false # so a close waits for the last push, which may still be creating the branch
  queue: max # without it, a new run cancels the one that is waiting

jobs:
  preview:
    name: Preview in ${{ matrix.target }}
    if: ${{ github.event.pull_request.head.repo.full_name == github.repository }} # a fork gets no secrets
    strategy:
      fail-fast: false
      matrix:
        target: ["shop-test"]
    environment: ${{ matrix.target }}.preview # never the environment that has the token for applies
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: read # to see which are closed
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - run: exec kbc-iac github preview "$TARGET" # exec, so that a cancellation reaches it
        env:
          TARGET: ${{ matrix.target }}
          GITHUB_TOKEN: ${{ github.token }}
          KBC_PREVIEW_TOKEN: ${{ secrets.KBC_PREVIEW_TOKEN }}
          KBC_SENSITIVE_SHOP_TEST__TABLE: ${{ secrets.KBC_SENSITIVE_SHOP_TEST__TABLE }}
          KBC_SECRET_DB_PASSWORD: ${{ secrets.KBC_SECRET_DB_PASSWORD }}
