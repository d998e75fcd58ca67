# Written by `kbc-iac init --github`. Applies what was reviewed, to one wave of environments after another.
name: kbc-iac apply

on:
  push:
    branches: ["main", "master"]
  workflow_dispatch:
    inputs:
      approve:
        description: The digests of plans that you have reviewed, with spaces between them
      only:
        description: The environments to apply to, as names or globs (all, if empty)
      rotate-secrets:
        description: The secrets to write again, as names or globs
      allow-deletes:
        description: Allow this many deletions, whatever max_deletes says
      overwrite-drift:
        description: Undo changes that were made outside
        type: boolean
        default: false

permissions: {}

concurrency:
  group: kbc-iac-apply-${{ github.ref }}
  cancel-in-progress: false
  queue: max # without it, a new run cancels the one that is waiting

env:
  INPUT_APPROVE: ${{ inputs.approve }}
  INPUT_ONLY: ${{ inputs.only }}
  INPUT_ROTATE_SECRETS: ${{ inputs.rotate-secrets }}
  INPUT_ALLOW_DELETES: ${{ inputs.allow-deletes }}
  INPUT_OVERWRITE_DRIFT: ${{ inputs.overwrite-drift }}

jobs:
  check:
    name: Check the files
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - run: kbc-iac github check

  wave-shop-1:
    name: Apply ${{ matrix.target }}
    needs: check
    strategy:
      fail-fast: false # or one failure would cancel the applies in progress
      matrix:
        target: ["shop-test", "shop-prod"]
    environment: ${{ matrix.target }} # which gives each its own token and secrets
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: read # for the plan that was reviewed
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - run: exec kbc-iac github apply "$TARGET" # exec, so that a cancellation reaches it
        env:
          TARGET: ${{ matrix.target }}
          GITHUB_TOKEN: ${{ github.token }}
          KBC_WRITE_TOKEN: ${{ secrets.KBC_WRITE_TOKEN }}
          KBC_SENSITIVE_SHOP_TEST__TABLE: ${{ matrix.target == 'shop-test' && secrets.KBC_SENSITIVE_SHOP_TEST__TABLE || '' }}
          KBC_SECRET_DB_PASSWORD: ${{ secrets.KBC_SECRET_DB_PASSWORD }}
          KBC_USER_TOKEN: ${{ matrix.target == 'shop-prod' && secrets.KBC_USER_TOKEN || '' }}
          KBC_SENSITIVE_SHOP_PROD__TABLE: ${{ matrix.target == 'shop-prod' && secrets.KBC_SENSITIVE_SHOP_PROD__TABLE || '' }}
