kind: flow
name: Load ${module.key}
phases:
  - key: extract
    tasks:
      - {key: db, run: config.db}
    next:
      - if: phase("extract").status != "success"
        goto: alert
      - goto: null
  - key: alert
    tasks:
      - {key: tell-team, notify: "${var.alerts}", title: "Loading ${module.key} failed"}
