"""Sensitive values that are spelt out in an address or an id, as when `pull` makes a key from a name."""

import re
from collections.abc import Iterator

from kbc_iac.checking.placing import FindingWithoutPlace
from kbc_iac.flows.rules.findings import warning
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Finding
from kbc_iac.model.values import leaves

_SHORTEST = 8  # characters; a shorter value turns up in a key by chance
_LONGEST = 24  # a key or an id may have been cut short


def check_sensitive_ids(desired: Desired) -> Iterator[tuple[Resource, Finding]]:
    variables = {
        letters[:_LONGEST]: path[0]
        for path, value in leaves(dict(desired.sensitive))
        if len(letters := _letters(str(value))) >= _SHORTEST
    }
    # The loader has found those that a placeholder brings in.
    reported = {found.file for found in desired.warnings if found.code == "sensitive-id"}
    for resource in desired.resources.values() if variables else ():
        ids = (resource.row_ids, resource.phase_ids, resource.task_ids)
        names = [
            resource.address,
            resource.config.key.id,
            *(name for one in ids for pair in one.items() for name in pair),
        ]
        shown = " ".join(map(_letters, names))
        for letters, variable in variables.items():
            if letters in shown and resource.file not in reported:
                is_in_file_name = letters in _letters(resource.file or "")
                what = "the name of a file" if is_in_file_name else "a key or an id"
                message = (
                    f'{what} holds the value of the sensitive variable "{variable}", and is never masked'
                )
                found = warning("sensitive-id", message, "rename it with `kbc-iac mv`, or change the id", ())
                yield resource, FindingWithoutPlace(**vars(found)) if is_in_file_name else found


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())
