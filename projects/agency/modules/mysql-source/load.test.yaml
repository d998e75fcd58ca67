flow: flow.load
cases:
  - name: A good load tells nobody
    expect: {status: success, notifications: []}

  - name: A failed load tells the team
    given:
      db: {status: error}
    expect:
      tasks:
        tell-team: {title: "Loading ${module.key} failed"}
