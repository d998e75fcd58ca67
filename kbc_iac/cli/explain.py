from typing import TYPE_CHECKING

import click

from kbc_iac.cli import options

if TYPE_CHECKING:
    from kbc_iac.model.desired import Desired


@click.command("explain")
@options.project_and_address()
@options.variables
def command(chosen: options.ProjectChoice, address: str) -> None:
    """Show where each value of a configuration or a flow comes from. Needs no token."""
    from kbc_iac.cli.output import console
    from kbc_iac.explain.explanation import explain
    from kbc_iac.explain.terminal_report import explanation_lines
    from kbc_iac.model.content import CONFIG
    from kbc_iac.render.indented_lines import print_lines, report_masker

    project = chosen.project()
    desired, scope = project.compiled
    _refuse_other_kinds(address, desired)
    explanation = explain(address, desired.of_kind(CONFIG), scope)
    masker = report_masker(project.sensitive)
    print_lines(explanation_lines(explanation, masker), masker, console())


def _refuse_other_kinds(address: str, desired: "Desired") -> None:
    """Raises for the address of a bucket, a table, the vault or an instance, and says what to ask instead."""
    from kbc_iac.model.content import CONFIG
    from kbc_iac.model.derived_ids import normalize_accents
    from kbc_iac.model.diagnostics import fatal

    others = (item.address for key, item in desired.resources.items() if key.kind != CONFIG)
    if any(address in (other, other.root) for other in others):
        message = f"{address} is not a configuration or a flow, and only those can be explained"
        hint = f"`kbc-iac graph {address} --env {desired.environment}` shows what uses it"
        raise fatal("unknown-address", message, hint)
    made = {
        item.address.root
        for item in desired.resources.values()
        if item.instance and normalize_accents(address) in (item.instance.address, *item.instance.inside)
    }
    if made:
        message = f"{address} is an instance of a module, and only a configuration or a flow can be explained"
        raise fatal("unknown-address", message, f"it makes: {', '.join(sorted(made))}")
