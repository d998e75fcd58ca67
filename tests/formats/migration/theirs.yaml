kind: flow
name: theirs
schedules:
  - {key: daily, cron: 15 5 * * *}
phases:
  - key: load
    tasks:
      - {key: orders, run: config.orders}
