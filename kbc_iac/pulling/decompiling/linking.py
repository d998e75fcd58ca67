"""Marks the ids in a configuration that a file writes as references, and its secrets."""

from collections.abc import Iterator

from kbc_iac.kinds.configuration.links import links
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonPath, dig
from kbc_iac.model.secrets import secret_name, with_secrets
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.drafts import Fields, NumericId, Ref, Secret, with_value

_ARTIFACTS = ("configuration", "artifacts", "custom", "filter")


def linked_document(config: Config, catalog: Catalog) -> Fields:
    marked = {path: Secret(value) for path, value in config.secrets.items() if secret_name(value)}
    document: Fields = with_secrets(config.document(), marked)
    for path, address in _addresses(config, catalog):
        value = dig(document, *path)
        if type(value) is int:
            document = with_value(document, path, NumericId(value))
        elif address and isinstance(value, str):
            document = with_value(document, path, Ref(value, address))
    return document


def _addresses(config: Config, catalog: Catalog) -> Iterator[tuple[JsonPath, str | None]]:
    for link in links(config, catalog.configs):
        yield link.path, catalog.address(link.target, link.part)
    source = dig(config.configuration, *_ARTIFACTS[1:])
    if isinstance(config_id := dig(source, "config_id"), str):
        yield (
            (*_ARTIFACTS, "config_id"),
            catalog.address(ResourceKey(str(source.get("component_id")), config_id)),
        )
