import os
from pathlib import Path

import click

from kbc_iac.cli import options


@click.command("test")
@options.directory_and("[ADDRESS]")
@options.environment
@options.variables
@click.option(
    "--junit", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML."
)
def command(
    arguments: tuple[str, ...], env: str | None, variables: dict[str, str], junit: Path | None
) -> int:
    """Run the flow tests in *.test.yaml files. Needs no token."""
    from kbc_iac.cli.output import console, reporting_errors
    from kbc_iac.commands.offline_reports import flow_test_results
    from kbc_iac.commands.project import Workspace
    from kbc_iac.flow_tests.junit_report import mistakes_xml, results_xml
    from kbc_iac.flow_tests.terminal_report import results_lines
    from kbc_iac.model.diagnostics import KbcIacError
    from kbc_iac.render.indented_lines import print_lines, report_masker

    directory, addresses = options.split_directory(arguments, 1, optional=True)
    with reporting_errors():
        try:
            project = Workspace(directory, os.environ, variables).project(env)
            results = flow_test_results(project, next(iter(addresses), None))
        except KbcIacError as failure:
            _save(junit, mistakes_xml(failure.diagnostics))
            raise
        masker = report_masker(project.sensitive)
        print_lines(results_lines(results), masker, console())
        _save(junit, results_xml(results, masker))
    return 1 if results.failed else 0


def _save(path: Path | None, xml: str) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(xml, encoding="utf-8")
