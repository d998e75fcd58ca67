import click

from kbc_iac.cli import options


@click.command("unlock")
@options.project
@options.branch
@options.auto_approve
@options.verbose
def command(chosen: options.ProjectChoice, auto_approve: bool) -> None:
    """Free the lease (the lock) that a killed apply left behind."""
    from kbc_iac.cli.output import confirm, say
    from kbc_iac.commands.connect import connect
    from kbc_iac.engine.apply.journal_store import JournalStore
    from kbc_iac.engine.apply.lease import active_lease, break_lease

    with connect(chosen.project()) as session:
        store = JournalStore(session)
        lease = active_lease(store)
        if lease is None:
            say("Nobody holds the lease.")
            return
        say(f"{lease.holder} holds the lease until {lease.expires:%H:%M:%S %Z}.")
        confirm("If that apply is still running, two may write at once. Free it?", auto_approve=auto_approve)
        break_lease(store, lease)
        say("The lease is free.")
