name: Stand-in for astral-sh/setup-uv
description: Puts $INSTALLED_UV on the PATH, and the folder where it installs commands.

inputs:
  version:
    description: Has no effect, since nothing is downloaded.
  enable-cache:
    description: Must be false, since there is no cache server.
  working-directory:
    default: .
  tool-bin-dir:
    description: Must be an absolute path.

runs:
  using: composite
  steps:
    - shell: bash
      env:
        CACHE: ${{ inputs.enable-cache }}
        FOLDER: ${{ inputs.working-directory }}
        COMMANDS: ${{ inputs.tool-bin-dir }}
      run: |
        test "$CACHE" = false
        test -d "$FOLDER"
        test "${COMMANDS:0:1}" = /
        mkdir "$RUNNER_TEMP/uv"
        ln -s "$INSTALLED_UV" "$RUNNER_TEMP/uv/uv"
        printf '%s\n' "$COMMANDS" "$RUNNER_TEMP/uv" >> "$GITHUB_PATH"
        echo "UV_TOOL_BIN_DIR=$COMMANDS" >> "$GITHUB_ENV"
