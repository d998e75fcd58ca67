# Written by `kbc-iac init --github`. Applies what was reviewed, to one %{step} after another.
name: kbc-iac apply

on:
  push:
    branches: %{branches}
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
      - run: kbc-iac github check%{jobs}
