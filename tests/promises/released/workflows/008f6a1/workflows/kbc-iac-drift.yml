# Written by `kbc-iac init --github`. Keeps an issue open for each environment that differs from the files.
name: kbc-iac drift

on:
  schedule:
    - cron: "23 5 * * *" # UTC. Runs on the hour are the likeliest to be delayed.
  workflow_dispatch:
    inputs:
      hotfix:
        description: An environment whose outside changes to open a pull request for
      as-override:
        description: Keep that hotfix to its environment, so that no other one changes
        type: boolean
        default: false

permissions: {}

concurrency:
  group: kbc-iac-drift-${{ github.ref }}
  cancel-in-progress: false
  queue: max # without it, a new run cancels the one that is waiting

jobs:
  list:
    name: List the environments
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      targets: ${{ steps.list.outputs.targets }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - id: list
        run: kbc-iac github list

  drift:
    name: Check ${{ matrix.target }}
    needs: list
    if: ${{ needs.list.outputs.targets != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      issues: write # for the drift issue
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.list.outputs.targets) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - run: kbc-iac github drift "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
          GITHUB_TOKEN: ${{ github.token }}
          KBC_READ_TOKEN_SHOP_TEST: ${{ matrix.target == 'shop-test' && secrets.KBC_READ_TOKEN_SHOP_TEST || '' }}
          KBC_SENSITIVE_SHOP_TEST__TABLE: ${{ matrix.target == 'shop-test' && secrets.KBC_SENSITIVE_SHOP_TEST__TABLE || '' }}
          KBC_READ_TOKEN_SHOP_PROD: ${{ matrix.target == 'shop-prod' && secrets.KBC_READ_TOKEN_SHOP_PROD || '' }}
          KBC_SENSITIVE_SHOP_PROD__TABLE: ${{ matrix.target == 'shop-prod' && secrets.KBC_SENSITIVE_SHOP_PROD__TABLE || '' }}

  hotfix:
    name: Open a pull request with the hotfix
    if: ${{ inputs.hotfix != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # for the branch
      pull-requests: write # for the pull request
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - run: kbc-iac github hotfix "$TARGET"
        env:
          TARGET: ${{ inputs.hotfix }}
          INPUT_AS_OVERRIDE: ${{ inputs.as-override }}
          GITHUB_TOKEN: ${{ github.token }}
          KBC_READ_TOKEN_SHOP_TEST: ${{ inputs.hotfix == 'shop-test' && secrets.KBC_READ_TOKEN_SHOP_TEST || '' }}
          KBC_SENSITIVE_SHOP_TEST__TABLE: ${{ inputs.hotfix == 'shop-test' && secrets.KBC_SENSITIVE_SHOP_TEST__TABLE || '' }}
          KBC_READ_TOKEN_SHOP_PROD: ${{ inputs.hotfix == 'shop-prod' && secrets.KBC_READ_TOKEN_SHOP_PROD || '' }}
          KBC_SENSITIVE_SHOP_PROD__TABLE: ${{ inputs.hotfix == 'shop-prod' && secrets.KBC_SENSITIVE_SHOP_PROD__TABLE || '' }}
