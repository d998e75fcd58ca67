"""Runs a git command and returns its output."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from kbc_iac.model.diagnostics import fatal


def git(directory: Path, *arguments: str, environ: Mapping[str, str] = {}) -> str:
    env = {**os.environ, **environ}
    result = subprocess.run(["git", *arguments], cwd=directory, env=env, capture_output=True)
    if result.returncode:
        raise fatal("git-failed", f"git {arguments[0]} failed: {os.fsdecode(result.stderr).strip()}")
    return os.fsdecode(result.stdout).rstrip("\n")
