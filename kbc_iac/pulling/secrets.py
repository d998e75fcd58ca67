"""Keeps ciphers, plaintext secrets and OAuth authorisations off the disk."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from kbc_iac.compare.ignored_paths import without_ignored
from kbc_iac.kinds.configuration.normal_form import OAUTH_POINTERS
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonPath, Pointer, children, dig, serialized
from kbc_iac.model.secrets import STRUCTURED_SECRET, is_cipher, is_plaintext, map_unusual_secrets
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.names import slug, variants

Held: TypeAlias = Mapping[JsonPath, Json]  # what each secret's place holds

_OAUTH = OAUTH_POINTERS[0]


class SecretNames:
    """Gives each secret a name of its own."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {name.upper() for name in taken}

    def name(
        self, config: Config, held: Held, catalog: Catalog, known: Mapping[JsonPath, str | None]
    ) -> dict[JsonPath, str]:
        """The name for each place that holds a secret. In `known`, None leaves a place as it is."""
        places = (path for path, value in held.items() if is_secret(value))
        names = {path: known[path] if path in known else self._new(path, config, catalog) for path in places}
        return {path: name for path, name in names.items() if name}

    def _new(self, path: JsonPath, config: Config, catalog: Catalog) -> str:
        steps = catalog.addresses[config.key].split(".")
        words = [steps[1], *steps[3:4]]
        if path[0] == "rows" and (len(config.rows) > 1 or not catalog.is_part(config.key)):
            words.append(catalog.row_keys[config.key][str(path[1])])
        words.append(_field_name(path, config))
        stem = "-".join(filter(None, (slug(word, 80) for word in words)))
        choices = variants(stem if stem[:1].isalpha() else f"secret-{stem}")
        name = next(name for one in choices if (name := one.upper().replace("-", "_")) not in self._taken)
        self._taken.add(name)
        return name


def is_secret(value: Json) -> bool:
    return is_cipher(value) or is_plaintext(value)


def without_oauth(config: Config) -> tuple[Config, list[Pointer]]:
    """Also gives the pointers of what was left out. A vault placeholder suits any environment, and stays."""
    holders: dict[Pointer, Json] = {("rows", row.id): row.document() for row in config.rows}
    holders[()] = config.document()
    pointers: list[Pointer] = [
        (*start, *_OAUTH)
        for start, holder in holders.items()
        if (oauth := dig(holder, *_OAUTH)) and "{{vault." not in serialized(oauth).replace(" ", "")
    ]
    if not pointers:
        return config, []
    return Config.from_document(config.key, without_ignored(config.document(), pointers)), pointers


def without_strays(config: Config, written: Sequence[Json]) -> tuple[Config, list[Pointer]]:
    """Blanks the secrets that stand where `${secret.NAME}` cannot, unless the file has them already."""
    has_other_ciphers = config.text.count('"KBC::') > sum(map(is_cipher, config.secrets.values()))
    if not has_other_ciphers and not STRUCTURED_SECRET.search(config.text):
        return config, []
    pointers: list[Pointer] = []

    def blanked(path: JsonPath, value: Json) -> Json:
        if value in written:
            return value
        # With its id blank, an item cannot be paired with the live one, so the whole list is ignored.
        is_item_id = path[-1] == "id" and isinstance(path[-2], int)
        pointers.append(tuple(map(str, path[:-2] if is_item_id else path)))
        return ""

    cleaned = map_unusual_secrets(config.document(), blanked)
    return Config.from_document(config.key, cleaned) if pointers else config, list(dict.fromkeys(pointers))


def _field_name(path: JsonPath, config: Config) -> str:
    """The secret's key; for a variable, its name."""
    if path[-1] != "value":
        return str(path[-1])
    holder: Json = config.document()
    for step in path[:-1]:
        holder = dict(children(holder))[step]
    return str(holder["name"])
