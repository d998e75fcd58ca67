"""Writes out a command for a hint."""

import shlex

from kbc_iac.model.live import Target


def hinted_command(environment: str, target: Target, command: str, *arguments: str) -> str:
    """Returns a command in backticks. It names the environment and the branch, since the default may be another."""
    branch = () if target.is_production else ("--branch", target.branch_name)
    return f"`{shlex.join(['kbc-iac', command, '--env', environment, *branch, *arguments])}`"
