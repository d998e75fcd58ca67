# Written by `kbc-iac init --github`. Checks a pull request, and shows its plans in one comment.
name: kbc-iac plan

on:
  pull_request:
    branches: ["main", "master"]
  merge_group: # a merge queue waits for the required checks
    branches: ["main", "master"]
  workflow_dispatch:

permissions: {}

concurrency:
  group: kbc-iac-plan-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: Check the files
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      targets: ${{ steps.check.outputs.targets }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - id: check
        run: kbc-iac github check

  plan:
    name: Plan ${{ matrix.target }}
    needs: check
    if: ${{ !cancelled() && needs.check.outputs.targets != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.check.outputs.targets) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - run: kbc-iac github plan "$TARGET" --results "$RUNNER_TEMP/plans"
        env:
          TARGET: ${{ matrix.target }}
          KBC_READ_TOKEN_SHOP_TEST: ${{ matrix.target == 'shop-test' && secrets.KBC_READ_TOKEN_SHOP_TEST || '' }}
          KBC_SENSITIVE_SHOP_TEST__TABLE: ${{ matrix.target == 'shop-test' && secrets.KBC_SENSITIVE_SHOP_TEST__TABLE || '' }}
          KBC_READ_TOKEN_SHOP_PROD: ${{ matrix.target == 'shop-prod' && secrets.KBC_READ_TOKEN_SHOP_PROD || '' }}
          KBC_SENSITIVE_SHOP_PROD__TABLE: ${{ matrix.target == 'shop-prod' && secrets.KBC_SENSITIVE_SHOP_PROD__TABLE || '' }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: kbc-iac-plan-${{ matrix.target }}
          path: ${{ runner.temp }}/plans
          overwrite: true # for a re-run
          retention-days: 7

  report:
    name: Show the plans
    needs: [check, plan]
    if: ${{ !cancelled() && needs.check.outputs.targets != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: kbc-iac-plan-*
          path: ${{ runner.temp }}/plans
          merge-multiple: true
      - run: kbc-iac github report --results "$RUNNER_TEMP/plans" --checks "$CHECKS"
        env:
          CHECKS: ${{ needs.check.result }}
          GITHUB_TOKEN: ${{ github.token }}
