import click

from kbc_iac.cli import options


@click.command("validate")
@options.directory
@options.environments(help="Check only these environments.")
@options.variables
@options.pass_project_choice
@options.output_format("text", "json", "github")
@options.strict
def command(chosen: options.ProjectChoice, output_format: str, strict: bool | None) -> int:
    """Check the files for every environment. Needs no token."""
    from kbc_iac.cli.output import console, print_json, reporting_errors, say
    from kbc_iac.commands.validate_and_test import findings_by_environment, merge_findings
    from kbc_iac.render.github_annotations import github_annotations
    from kbc_iac.render.json_report import diagnostics_json, fleet_json
    from kbc_iac.render.terminal import print_diagnostics
    from kbc_iac.syntax.printable_text import counted

    with reporting_errors(output_format, chosen.env_text):
        by_environment = findings_by_environment(
            chosen.workspace(), chosen.env_patterns, with_tests=True, strict=strict
        )
    findings = merge_findings(by_environment)
    if output_format == "json":
        reports = [diagnostics_json(found, name or chosen.env_text) for name, found in by_environment.items()]
        print_json(fleet_json(reports) if chosen.env_patterns else diagnostics_json(findings, None))
    elif output_format == "github":
        click.echo(github_annotations(findings, chosen.directory.as_posix()), nl=False)
    else:
        print_diagnostics(findings, console())
    severities = [finding.severity for finding in findings]
    counts = ", ".join(counted(severities.count(severity), severity) for severity in ("error", "warning"))
    is_valid = "error" not in severities
    say(f"The files are {'valid' if is_valid else 'not valid'}: {counts}.", stderr=output_format != "text")
    return 0 if is_valid else 1
