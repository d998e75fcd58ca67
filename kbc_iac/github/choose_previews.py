"""Chooses the environments in which pull requests get a development branch: at most one for each project."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from kbc_iac.github.check_workflows import previewed_names, unknown_previews
from kbc_iac.github.targets import Target
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, fatal
from kbc_iac.settings.settings_files import SETTINGS_FILE
from kbc_iac.syntax.printable_text import short_list


def kept_previews(root: Path, targets: Sequence[Target]) -> list[Target]:
    """Returns the choice of an earlier `--preview`. Raises if its environment is gone, and picks no other."""
    names = previewed_names(root)
    if errors := list(unknown_previews(names, targets)):
        raise KbcIacError(*errors)
    return [target for target in targets if target.name in names]


def chosen_previews(root: Path, directory: Path, targets: Sequence[Target], name: str | None) -> list[Target]:
    """Returns the choice for `--preview` in `directory`, together with what other projects chose earlier."""
    earlier: list[str] = []
    with suppress(KbcIacError):  # a broken workflow is about to be replaced
        earlier = previewed_names(root)
    here = [target for target in targets if root / target.directory == directory.resolve()]
    is_project = (directory / SETTINGS_FILE).exists()
    chosen = _choose(here if is_project else targets, earlier, name)
    return [
        target
        for target in targets
        if target is chosen or (target.name in earlier and target.directory != chosen.directory)
    ]


def _choose(candidates: Sequence[Target], earlier: Sequence[str], name: str | None) -> Target:
    names = [target.name for target in candidates]
    if not candidates:
        message = "a preview needs a Keboola project, and there are only sandboxes"
        raise fatal("no-environment", message, "add an environment with a `url`, or leave out --preview")
    if name is None:
        matching = [target for target in candidates if target.name in earlier][:1] or list(candidates)
    else:
        matching = [target for target in candidates if target.name == name]
        matching = matching or [target for target in candidates if target.environment.name == name]
    if not matching:
        hint = did_you_mean(name or "", names, f"choose one of: {short_list(names)}")
        raise fatal("unknown-environment", f'there is no environment "{name}" with a Keboola project', hint)
    if len(matching) > 1:
        message = f"choose an environment for the previews: {short_list([one.name for one in matching])}"
        hint = "pass --env NAME. Pull requests get a token that can write to it, so avoid production"
        raise fatal("no-environment", message, hint)
    return matching[0]
