# Written by `kbc-iac init --github`. GitHub has `concurrency.queue`, but actionlint 1.7.12 does not know it.
paths:
  .github/workflows/kbc-iac-*.yml:
    ignore:
      - unexpected key "queue" for "concurrency" section
