name: Stand-in for actions/download-artifact
description: Copies the artifacts that match from $ARTIFACTS. If none does, that is no error.

inputs:
  pattern:
    default: "*"
  path:
    default: .
  merge-multiple:
    default: "false"

runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.pattern }}
        FOLDER: ${{ inputs.path }}
        MERGE: ${{ inputs.merge-multiple }}
      run: |
        shopt -s nullglob
        artifacts=("$ARTIFACTS"/$PATTERN/)
        for artifact in "${artifacts[@]}"; do
          into=$FOLDER
          if [ "$MERGE" != true ] && [ ${#artifacts[@]} != 1 ]; then into=$FOLDER/$(basename "$artifact"); fi
          mkdir -p "$into"
          cp -R "$artifact." "$into"
        done
