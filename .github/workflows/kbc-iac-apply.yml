# Written by `kbc-iac init --github`. Applies what was reviewed, to one environment after another.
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

  apply-shop-dev:
    name: Apply shop-dev
    needs: check
    environment: "shop-dev"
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
      - run: exec kbc-iac github apply shop-dev # exec, so that a cancellation reaches it
        env:
          GITHUB_TOKEN: ${{ github.token }}
          INPUT_APPROVE: ${{ inputs.approve }}
          INPUT_ONLY: ${{ inputs.only }}
          INPUT_ROTATE_SECRETS: ${{ inputs.rotate-secrets }}
          INPUT_ALLOW_DELETES: ${{ inputs.allow-deletes }}
          INPUT_OVERWRITE_DRIFT: ${{ inputs.overwrite-drift }}
          KBC_WRITE_TOKEN: ${{ secrets.KBC_WRITE_TOKEN }}
          KBC_SECRET_DB_PASSWORD: ${{ secrets.KBC_SECRET_DB_PASSWORD }}
          KBC_SECRET_REPORTS_PASSWORD: ${{ secrets.KBC_SECRET_REPORTS_PASSWORD }}

  apply-shop-prod:
    name: Apply shop-prod
    needs: apply-shop-dev
    environment: "shop-prod"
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
      - run: exec kbc-iac github apply shop-prod # exec, so that a cancellation reaches it
        env:
          GITHUB_TOKEN: ${{ github.token }}
          INPUT_APPROVE: ${{ inputs.approve }}
          INPUT_ONLY: ${{ inputs.only }}
          INPUT_ROTATE_SECRETS: ${{ inputs.rotate-secrets }}
          INPUT_ALLOW_DELETES: ${{ inputs.allow-deletes }}
          INPUT_OVERWRITE_DRIFT: ${{ inputs.overwrite-drift }}
          KBC_WRITE_TOKEN: ${{ secrets.KBC_WRITE_TOKEN }}
          KBC_SECRET_DB_PASSWORD: ${{ secrets.KBC_SECRET_DB_PASSWORD }}
          KBC_SECRET_REPORTS_PASSWORD: ${{ secrets.KBC_SECRET_REPORTS_PASSWORD }}
