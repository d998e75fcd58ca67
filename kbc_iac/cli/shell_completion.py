"""What a shell offers for an argument, where click cannot tell."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def directories(context: click.Context, parameter: click.Parameter, typed: str) -> list["CompletionItem"]:
    return click.Path(file_okay=False).shell_complete(context, parameter, typed)


def environments(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return _declared(context, typed, with_groups=False)


def environments_and_groups(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return _declared(context, typed, with_groups=True)


def _declared(context: click.Context, typed: str, *, with_groups: bool) -> list[str]:
    from kbc_iac.model.diagnostics import KbcIacError
    from kbc_iac.settings.read_settings import read_settings

    # An option that still lacks its value stops the parser, which leaves the arguments in `args`.
    for directory in (*context.args[:1], "."):
        with suppress(KbcIacError, OSError):
            settings = read_settings(Path(directory))
            names = [*settings.environments, *(settings.groups if with_groups else ())]
            return [name for name in names if name.startswith(typed)]
    return []
