"""Helpers for decompiling, mainly to mark the ids that become `${ref...}` placeholders in a file."""

from dataclasses import replace

from kbc_iac.engine.pull.decompiled import Decompiled, Fields, Reference, mark_document
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.kinds.configuration.links import links
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import dig
from kbc_iac.model.links import Link

_ARTIFACTS = ("artifacts", "custom", "filter")


def marked_config(key: ResourceKey, index: ResourceIndex) -> Fields:
    """Returns a configuration's JSON with its secrets and links marked, so they can be written as placeholders."""
    config = index.contents[key]
    all_links = list(links(config, index.contents))
    source = dig(config.configuration, *_ARTIFACTS)
    if isinstance(dig(source, "config_id"), str):
        target = ResourceKey(str(source.get("component_id")), source["config_id"])
        all_links.append(Link("artifacts", target, None, ("configuration", *_ARTIFACTS, "config_id")))
    return mark_document(config, all_links, index)


def with_id_as_reference(name: Decompiled, target: Decompiled) -> Decompiled:
    """Turns an id at the end of a name into a reference. Keboola's UI makes such names, and ids differ by project."""
    if isinstance(name, str) and isinstance(target, Reference) and any(map(str.isdigit, target.id)):
        prefix = name.removesuffix(target.id)
        if prefix != name and prefix.endswith(("-", "/", " ")):
            return replace(target, prefix=prefix)
    return name
