"""Results go to standard output; progress, questions and errors to standard error."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, diagnostics_of, error
from kbc_iac.model.json_values import JsonObject
from kbc_iac.syntax.printable_text import safe_log_line

if TYPE_CHECKING:
    from rich.console import Console


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr)


def say(line: str = "", *, stderr: bool = False) -> None:
    click.echo(safe_log_line(line), err=stderr)


def print_json(report: JsonObject) -> None:
    # CI runners obey `##[` anywhere in a line.
    click.echo(json.dumps(report, indent=2).replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b"))


def confirm(question: str, *, auto_approve: bool) -> None:
    if auto_approve:
        return
    if sys.stdin is None or not sys.stdin.isatty():
        raise KbcIacError(error("not-approved", "there is no terminal to ask at", "pass --auto-approve"))
    click.echo(f'\n{safe_log_line(question)} Only "yes" goes ahead: ', nl=False, err=True)
    if sys.stdin.readline().strip().lower() != "yes":
        raise KbcIacError(error("not-approved", "cancelled; nothing was changed"))


@contextmanager
def reporting_errors(
    output_format: str = "text", environment: str | None = None, *, as_drift: bool = False
) -> Iterator[None]:
    """Turns a failure into its messages and exit code 1, in the format that was asked for."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when the reader has left
    except (KbcIacError, OSError) as failure:
        print_failure(failure, output_format, environment, as_drift=as_drift)
        raise click.exceptions.Exit(1) from None


@contextmanager
def logging_to_stderr(verbosity: int) -> Iterator[None]:
    logger, handler = logging.getLogger("kbc_iac"), _Handler()
    logger.setLevel(max(logging.DEBUG, logging.WARNING - 10 * verbosity))
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), stderr=True)


def print_failure(
    failure: KbcIacError | OSError,
    output_format: str = "text",
    environment: str | None = None,
    *,
    as_drift: bool = False,
) -> None:
    """Either stream may be on a full disk. The other one, and the exit code, still tell of the failure."""
    from kbc_iac.render.terminal import print_diagnostics

    with suppress(OSError):
        print_diagnostics(diagnostics_of(failure), console(stderr=True))
    with suppress(OSError):
        _print_failure_report(diagnostics_of(failure), output_format, environment, as_drift=as_drift)


def _print_failure_report(
    diagnostics: tuple[Diagnostic, ...], output_format: str, environment: str | None, *, as_drift: bool
) -> None:
    if output_format == "json":
        from kbc_iac.render.json_report import diagnostics_json

        print_json(diagnostics_json(diagnostics, environment))
    elif output_format == "markdown":
        from kbc_iac.render.markdown import drift_markdown, plans_markdown

        render = drift_markdown if as_drift else plans_markdown
        click.echo(render([], failures={environment or "project": diagnostics}))
