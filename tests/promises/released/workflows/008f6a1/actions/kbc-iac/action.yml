# Written by `kbc-iac init --github`. To upgrade kbc-iac in every workflow, change `uses`.
name: Set up kbc-iac
description: Installs the version of kbc-iac that this repository uses.

runs:
  using: composite
  steps:
    - uses: example/kbc-iac@5555555555555555555555555555555555555555
