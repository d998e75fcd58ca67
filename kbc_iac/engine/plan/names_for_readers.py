"""Finds the names that a diff shows in place of ids and paths: the keys of items, code files and link targets."""

from collections.abc import Iterable, Iterator
from itertools import chain, starmap

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.engine.plan.before_and_after import BeforeAndAfter
from kbc_iac.model.code_file import CodeFile, as_texts
from kbc_iac.model.content import Content
from kbc_iac.model.desired import Resource
from kbc_iac.model.json_values import Json, JsonPath, by_id, by_index, children, dig
from kbc_iac.model.plan import LinkTarget


def item_keys(resource: Resource, masker: Masker) -> dict[str, dict[str, str]]:
    return {
        group: {masker.text(item_id): masker.text(key) for item_id, key in keys.items()}
        for group, keys in resource.item_keys.items()
    }


def code_files(
    resource: Resource, shown: Iterable[tuple[JsonPath, Json]], masker: Masker
) -> Iterator[tuple[JsonPath, CodeFile]]:
    """Finds the file of each piece of code in the values that a diff shows, if the file has those very lines."""
    if resource.code_file is None:
        return
    document = resource.content.document()
    for path, texts in chain.from_iterable(starmap(_texts_in, shown)):
        compiled_path = by_index(document, path)
        if file := resource.code_file(compiled_path):
            written = "\n".join(as_texts(dig(document, *compiled_path)))
            if "\n".join(texts).split("\n") == list(map(masker.text, written.split("\n"))):
                yield path, CodeFile(masker.text(file.name), file.jumps)


def _texts_in(path: JsonPath, value: Json) -> Iterator[tuple[JsonPath, list[str]]]:
    if texts := as_texts(value):
        yield path, texts
    else:
        for step, child in children(value):
            yield from _texts_in((*path, step), child)


def link_targets(content: Content, project: BeforeAndAfter, masker: Masker) -> Iterator[LinkTarget]:
    """Names the resources of its own kind that a resource links to, and the parts of them, such as rows."""
    kind = content.key.kind
    document = content.document()
    for link in project.kinds[kind].links(content, project.after, to_kinds=[kind]):
        target = project.after.get(link.target) or project.before.get(link.target)
        if target is None:
            continue
        if link.part is None:
            key = str(project.addresses.get(link.target, ""))
            name = "" if key else target.name
        else:
            resource = project.desired.resources.get(link.target)
            key = resource.part_key(link.part) if resource else ""
            name = target.part_name(link.part) or project.before.get(link.target, target).part_name(link.part)
        steps = tuple(masker.text(step) for step in by_id(document, link.path) if isinstance(step, str))
        yield LinkTarget(steps, *map(masker.text, (link.part or link.target.id, key, name)))
