"""Names the variables that `pull --as-variables` makes, and decides which values share one."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.safe_unique_names import slug, take_name
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.settings.variable_values import ENVIRON_PREFIX
from kbc_iac.templates.find_placeholders import placeholders_in

# These say nothing about a value.
_FILLER = ("configuration", "parameters", "values", "variables", "value", "inputs")
_LABELS = ("key", "name", "destination", "source")
_ADDRESS = re.compile(r"\S*\w[.@/:]+\w\S*")


def is_shareable(old: Json, new: Json, environments: Collection[str]) -> bool:
    """Whether two fields of one name that both differ like this are surely one setting.

    That holds for a host, a URL or a table, and for `shop_dev`. Two numbers or modes may be alike by chance.
    """
    if not (isinstance(old, str) and isinstance(new, str) and old and new):
        return False
    is_address = all(_ADDRESS.fullmatch(text) and re.search("[A-Za-z]", text) for text in (old, new))
    names = (f"-{slug(name)}-" for name in environments)
    return is_address or any(name in f"-{slug(old)}-{slug(new)}-" for name in names)


class VariableNamer:
    def __init__(self, directory: Directory) -> None:
        settings = directory.settings
        texts = map(directory.files.text, [*directory.users, *directory.sources.tests])
        # A name may be used and not declared, if CI supplies its value.
        used = (use.argument for text in texts for use in placeholders_in(text) if use.kind == "var")
        supplied = (name.removeprefix(ENVIRON_PREFIX) for name in directory.environ if ENVIRON_PREFIX in name)
        sensitive = chain(settings.sensitive, *(item.sensitive for item in settings.environments.values()))
        names = (*settings.variable_names, *directory.overrides, *used, *supplied, *sensitive)
        self._taken = {name.lower().replace("-", "_") for name in names}

    def name(self, owner: str, data: Json, path: JsonPath, *, is_shared: bool) -> str:
        """Returns an unused name for the value at a path in a file: `orders_db_host`, or `db_host` if it is shared."""
        labels = list(_labels(data, path))
        # The fields that count come after the last list item, and after `overrides.NAME`.
        start = max(last_index(path) + 1, 2 if path[0] == "overrides" else 0)
        fields = [step for step in path[start:] if step not in _FILLER][-2:]
        words = fields if is_shared and fields else [owner, *labels[-1:], *(fields or _list_name(path))]
        spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", " ".join(map(str, words)))
        stem = "-".join(dict.fromkeys(slug(spaced, length=60).split("-"))) or "value"
        return take_name(stem, self._taken)


def _labels(data: Json, path: JsonPath) -> Iterator[str]:
    """Yields what each list item on a path is called, such as the key of a row."""
    for end, step in enumerate(path, 1):
        if isinstance(step, int):
            values = (dig(data, *path[:end], field) for field in _LABELS if path[end:] != (field,))
            labels = (value for value in values if isinstance(value, str) and "${" not in value)
            if label := next(labels, None):
                yield label


def last_index(path: JsonPath) -> int:
    """Returns where a path has its last list index, or -1. For `("rows", 4, "name")`, that is 1."""
    return max((at for at, step in enumerate(path) if isinstance(step, int)), default=-1)


def _list_name(path: JsonPath) -> list[str]:
    """For an item that is a plain value, returns the name of its list."""
    return [step for step in path if isinstance(step, str) and step not in _FILLER][-1:]
