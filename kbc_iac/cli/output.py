"""Prints output and asks for confirmation. Results go to stdout. Progress, questions and errors go to stderr."""

import json
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TextIO, cast

import click

from kbc_iac.model.diagnostics import KbcIacError, diagnostics_of, fatal
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.output_label import OUTPUT_LABEL
from kbc_iac.model.progress import SHOW_PROGRESS
from kbc_iac.syntax.printable_text import safe_log_line

if TYPE_CHECKING:
    from rich.console import Console

# These are shown as a message. Any other exception is a bug, and gets a traceback.
EXPECTED_ERRORS = (KbcIacError, OSError)
_PRINTING = threading.RLock()  # a signal's handler prints too, and may interrupt the thread that holds it


class _ProgressLine:
    """One line on stderr that is written over again and again, and is gone before anything else is printed."""

    def __init__(self) -> None:
        self._width = 0

    def show(self, text: str) -> None:
        with _PRINTING:
            if text or self._width:
                click.echo(f"{text:{self._width}}\r", nl=False, err=True)
            self._width = len(text)


_PROGRESS = _ProgressLine()


def show_progress_on_terminal() -> None:
    is_log = os.environ.get("TERM") == "dumb" or os.environ.get("CI")  # some runners give a job a terminal
    if sys.stderr and sys.stderr.isatty() and not is_log:
        SHOW_PROGRESS.set(_PROGRESS.show)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    _PROGRESS.show("")
    if label := OUTPUT_LABEL.get():
        return Console(file=cast(TextIO, _LabelledStream(sys.stderr if stderr else sys.stdout, label)))
    return Console(stderr=stderr)


def say(line: str = "", *, stderr: bool = False, label: str = "") -> None:
    text, label = f"{safe_log_line(line)}\n", label or OUTPUT_LABEL.get()
    with _PRINTING:
        _PROGRESS.show("")
        click.echo(_labelled(text, label) if label else text, nl=False, err=stderr)


def _labelled(text: str, label: str) -> str:
    return "".join(f"{label}{line}\n" for line in text.split("\n") if line)


class _LabelledStream:
    """Writes whole lines, each with a label in front, so that several threads can share a stream."""

    def __init__(self, stream: TextIO, label: str) -> None:
        self._stream, self._label = stream, label

    def write(self, text: str) -> None:
        with _PRINTING:
            self._stream.write(_labelled(text, self._label))
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def print_json(report: JsonObject) -> None:
    # CI runners take `##[` anywhere in a line for a command, so it is escaped.
    click.echo(json.dumps(report, indent=2).replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b"))


def confirm(question: str, *, auto_approve: bool) -> None:
    """Asks the question at the terminal, and raises `not-approved` unless the answer is "yes"."""
    if auto_approve:
        return
    if sys.stdin is None or not sys.stdin.isatty():
        raise fatal("not-approved", "there is no terminal to ask at", "pass --auto-approve")
    click.echo(f'\n{safe_log_line(question)} Only "yes" goes ahead: ', nl=False, err=True)
    if sys.stdin.readline().strip().lower() != "yes":
        raise fatal("not-approved", "cancelled; nothing was changed")


@contextmanager
def reporting_errors(
    output_format: str = "text", environment: str | None = None, *, as_drift: bool = False
) -> Iterator[None]:
    """Catches an expected error, prints it and exits with 1. For JSON or Markdown, also prints it in that format."""
    try:
        yield
    except BrokenPipeError:
        raise  # as after `| head`; click then exits quietly
    except EXPECTED_ERRORS as failure:
        print_failure(failure)
        with suppress(OSError):  # if standard output is on a full disk, the error above is enough
            if output_format == "json":
                from kbc_iac.render.json_report import diagnostics_json

                print_json(diagnostics_json(diagnostics_of(failure), environment))
            elif output_format == "markdown":
                from kbc_iac.render.markdown import drift_markdown, plans_markdown

                render = drift_markdown if as_drift else plans_markdown
                click.echo(render([], failures={environment or "project": diagnostics_of(failure)}))
        raise click.exceptions.Exit(1) from None


def log_to_stderr(verbosity: int) -> Callable[[], None]:
    """Starts printing kbc-iac's log, in more detail for each `-v`. Returns a function that stops it."""
    logger, handler = logging.getLogger("kbc_iac"), _StderrHandler()
    logger.setLevel(max(logging.DEBUG, logging.WARNING - 10 * verbosity))
    logger.addHandler(handler)
    return lambda: logger.removeHandler(handler)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), stderr=True, label=getattr(record, "label", ""))


def print_failure(failure: KbcIacError | OSError) -> None:
    from kbc_iac.render.terminal import print_diagnostics

    with suppress(OSError):  # if standard error is on a full disk, the exit code still shows the failure
        print_diagnostics(diagnostics_of(failure), console(stderr=True))
