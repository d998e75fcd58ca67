kind: flow
name: Nightly load
phases:
  - key: extract
    tasks:
      - {key: shop, run: flow.shop-load}
      - {key: crm, run: flow.crm-load}
schedules:
  - {key: night, cron: "0 3 * * *"}
notifications:
  - {event: job-failed, to: "${var.alerts}"}
