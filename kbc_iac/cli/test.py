from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("test")
@options.project_and_address(optional=True)
@options.variables
@click.option(
    "--junit", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML."
)
def command(chosen: options.ProjectChoice, address: str | None, junit: Path | None) -> int:
    """Run the flow tests in *.test.yaml files. Needs no token."""
    from kbc_iac.cli.output import console
    from kbc_iac.commands.validate_and_test import run_flow_tests
    from kbc_iac.flow_tests.junit_report import mistakes_xml, results_xml
    from kbc_iac.flow_tests.terminal_report import results_lines
    from kbc_iac.model.diagnostics import KbcIacError
    from kbc_iac.render.indented_lines import print_lines, report_masker

    try:
        project = chosen.project()
        results = run_flow_tests(project, address)
    except KbcIacError as failure:
        _save_junit(junit, mistakes_xml(failure.diagnostics))
        raise
    masker = report_masker(project.sensitive)
    print_lines(results_lines(results), masker, console())
    _save_junit(junit, results_xml(results, masker))
    return 1 if results.failed else 0


def _save_junit(path: Path | None, xml: str) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(xml, encoding="utf-8")
