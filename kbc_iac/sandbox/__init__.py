"""A fake Keboola for trying and testing kbc-iac: a WSGI application that keeps its data in SQLite."""

from kbc_iac.sandbox.app import PROJECT_ID, TOKEN, Sandbox
from kbc_iac.sandbox.errors import SandboxError
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.server import serve

__all__ = ["PROJECT_ID", "TOKEN", "Quirks", "Sandbox", "SandboxError", "serve"]
