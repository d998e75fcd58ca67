import os
from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("validate")
@options.directory
@options.environments(help="Check only these environments.")
@options.variables
@options.output_format("text", "json", "github")
def command(directory: Path, env: list[str], variables: dict[str, str], output_format: str) -> int:
    """Check the files for every environment. Needs no token."""
    from kbc_iac.cli.output import console, print_json, reporting_errors, say
    from kbc_iac.commands.project import Workspace
    from kbc_iac.commands.validate_files import each_once, findings_by_environment
    from kbc_iac.model.diagnostics import has_errors
    from kbc_iac.render.github_annotations import github_annotations
    from kbc_iac.render.json_report import diagnostics_json, fleet_json
    from kbc_iac.render.terminal import print_diagnostics
    from kbc_iac.syntax.printable_text import counted

    asked_for = ",".join(env) or None
    with reporting_errors(output_format, asked_for):
        findings = findings_by_environment(Workspace(directory, os.environ, variables), env, with_tests=True)
    found = each_once(findings)
    if output_format == "json":
        reports = [diagnostics_json(own, name or asked_for) for name, own in findings.items()]
        if not env:
            print_json(diagnostics_json(found, None))
        else:
            print_json(fleet_json(reports) if len(reports) > 1 else reports[0])
    elif output_format == "github":
        click.echo(github_annotations(found, directory.as_posix()), nl=False)
    else:
        print_diagnostics(found, console())
    errors, warnings = (sum(one.severity == severity for one in found) for severity in ("error", "warning"))
    verdict = "The files are not valid" if errors else "The files are valid"
    say(
        f"{verdict}: {counted(errors, 'error')}, {counted(warnings, 'warning')}.",
        stderr=output_format != "text",
    )
    return 1 if has_errors(found) else 0
