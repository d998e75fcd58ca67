"""Reads the live project. Nothing here writes to it."""

from kbc_iac.kinds.configuration.fetch.read_branch import fetch_live

__all__ = ["fetch_live"]
