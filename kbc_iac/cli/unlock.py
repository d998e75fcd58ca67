import os
from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("unlock")
@options.directory
@options.environment
@options.branch
@options.auto_approve
@options.verbose
def command(directory: Path, env: str | None, branch: str | None, auto_approve: bool) -> None:
    """Free the lease of an apply that died."""
    from kbc_iac.cli.output import confirm, reporting_errors, say
    from kbc_iac.commands.connect import connect
    from kbc_iac.commands.project import Workspace
    from kbc_iac.engine.apply.lease import active_lease, break_lease
    from kbc_iac.engine.apply.lease_and_journal_store import Ledger

    with reporting_errors(), connect(Workspace(directory, os.environ, branch=branch).project(env)) as session:
        ledger = Ledger(session)
        lease = active_lease(ledger)
        if lease is None:
            say("Nobody holds the lease.")
            return
        say(f"{lease.holder} holds the lease until {lease.expires:%H:%M:%S %Z}.")
        confirm("If that run is alive, two applies may write at once. Free it?", auto_approve=auto_approve)
        break_lease(ledger, lease)
        say("The lease is free.")
