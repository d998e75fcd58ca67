from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from kbc_iac.cli import options

if TYPE_CHECKING:
    from kbc_iac.kinds.configuration.migrate.plan_migration import Migrated, MigratedFlow

# Every migration rests on these, and no simulation shows them.
_UNCONFIRMED = (
    "A job that ends as a warning has the same effect on both kinds of flow.",
    "Values that a caller gives to a run reach the jobs of a conditional flow too.",
    "A schedule's token may start the new flow, and a trigger that moves still knows which tables have changed.",
)


@click.command("migrate")
@options.directory_and_address(optional=True)
@options.variables
@options.pass_project_choice
@click.option(
    "--accept-changes",
    is_flag=True,
    help="Also write the nearest form of a flow that would behave differently.",
)
def command(chosen: options.ProjectChoice, address: str | None, accept_changes: bool) -> int:
    """Rewrite legacy flows as conditional flows, under the same ids.

    It works offline, on every legacy flow or on the one named. It simulates both forms in every environment, and leaves
    a flow as it is if it would behave differently. Then it exits with 1.
    """
    from kbc_iac.cli.output import console, say
    from kbc_iac.commands.migrate_flows import migrate
    from kbc_iac.model.diagnostics import has_errors
    from kbc_iac.render.terminal import print_diagnostics

    migrated = migrate(chosen.workspace(), address, accept_changes=accept_changes)
    for line in _report(migrated):
        say(migrated.masker.text(line))
    if not (migrated.texts or migrated.diagnostics):
        say(f"{address} is a conditional flow already." if address else "There is no legacy flow to migrate.")
    print_diagnostics(migrated.masker.diagnostics(migrated.diagnostics), console(stderr=True))
    return int(has_errors(migrated.diagnostics))


def _report(migrated: "Migrated") -> Iterator[str]:
    from kbc_iac.syntax.printable_text import counted

    if not migrated.texts:
        return
    yield from (f"  ~ {file}" for file in sorted(migrated.texts))
    for flow in migrated.flows:
        yield from ("", *_about(flow))
    if migrated.flows:
        assumed = sorted(assumption.value for assumption in migrated.assumptions)
        yield from ("", "This rests on what Keboola has not confirmed:")
        yield from (f"  - {line}" for line in (*assumed, *_UNCONFIRMED))
        yield from (
            "",
            "kbc-iac cannot update these. After the apply, they are refused until they name keboola.flow:",
        )
        yield "  - API callers, and tokens that are limited to keboola.orchestrator"
        yield from (f"  - perhaps {address}, which holds that text" for address in migrated.suspects)
        done = f"Migrated {counted(len(migrated.flows), 'flow')}"
    else:
        done = "Pointed their callers at the conditional flows"
    yield from ("", f"{done}. Keboola is unchanged: run `kbc-iac test` and `kbc-iac plan` next.")


def _about(flow: "MigratedFlow") -> Iterator[str]:
    from kbc_iac.syntax.printable_text import short_list

    yield f"{short_list(flow.addresses, 3)}: now a conditional flow."
    which = "all" if flow.is_exhaustive else "every single failure and a sample,"
    yield f"  Simulated in {short_list(flow.environments, 3)}: {which} {flow.runs:,} outcomes of its tasks."
    if not flow.changes:
        yield "  The same jobs run in the same order, and it fails in the same cases."
    yield from (f"  CHANGED: {change}." for change in flow.changes)
    yield from (f"  {note}" for note in flow.notes)
