name: Stand-in for actions/checkout
description: Fetches the run's commit with the job's token, and none of its history.

inputs:
  persist-credentials:
    default: "true"

runs:
  using: composite
  steps:
    - shell: bash
      env:
        TOKEN: ${{ github.token }}
        PERSIST: ${{ inputs.persist-credentials }}
      run: |
        git init --quiet
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        header="http.$GITHUB_SERVER_URL/.extraheader"
        git config "$header" "AUTHORIZATION: basic $(printf 'x-access-token:%s' "$TOKEN" | base64)"
        case $GITHUB_REF in
          refs/heads/*) branch=${GITHUB_REF#refs/heads/} ref=refs/remotes/origin/$branch ;;
          *) branch='' ref=refs/remotes/${GITHUB_REF#refs/} ;;
        esac
        git fetch --quiet --no-tags --depth=1 origin "+$GITHUB_SHA:$ref"
        git checkout --quiet --force ${branch:+-B "$branch"} "$ref"
        if [ "$PERSIST" != true ]; then git config --unset "$header"; fi
