  %{id}:
    name: Apply %{name}
    needs: %{previous}
    environment: "%{name}"
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: read # for the plan that was reviewed
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/kbc-iac # zizmor: ignore[self-repository] actionlint refuses $/
      - run: exec kbc-iac github apply %{name} # exec, so that a cancellation reaches it
        env:
          GITHUB_TOKEN: ${{ github.token }}%{inputs}%{secrets}
