kind: flow
name: Reports
phases:
  - key: build
    tasks:
      - {key: revenue, run: config.revenue}
    next:
      - {goto: deliver, environments: [acme]}
      - {goto: null, environments: ["!acme"]}
  - key: deliver
    environments: [acme]
    tasks:
      - {key: finance, run: config.finance}
triggers:
  - tables: ["${ref.module.shop.bucket}.orders"]
    cooldown_minutes: 60
