name: Stand-in for actions/upload-artifact
description: Keeps the files of a folder, except hidden ones, under $ARTIFACTS.

inputs:
  name:
    default: artifact
  path:
    required: true
  overwrite:
    default: "false"
  retention-days:
    description: Has no effect within a run.

runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
        OVERWRITE: ${{ inputs.overwrite }}
      run: |
        shopt -s nullglob
        files=("$FOLDER"/*)
        if [ ${#files[@]} = 0 ]; then
          echo "::warning::No files were found in $FOLDER, so nothing is uploaded."
          exit
        fi
        if [ "$OVERWRITE" = true ]; then rm -rf "${ARTIFACTS:?}/$NAME"; fi
        mkdir "$ARTIFACTS/$NAME" # fails if the name is taken
        cp -R "${files[@]}" "$ARTIFACTS/$NAME"
