"""What `--only` picks."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired, Resource, file_address
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, did_you_mean, error
from kbc_iac.model.json_values import JsonObject, JsonPath


def select(globs: Sequence[str], candidates: Mapping[ResourceKey, tuple[str, Config]]) -> set[ResourceKey]:
    """The candidates, each an address and its configuration, that a glob names; and their parts."""
    chosen: set[ResourceKey] = set()
    for glob in globs:
        matched = {key for key, (address, config) in candidates.items() if _matches(glob, address, config)}
        if not matched:
            addresses = [address for address, _ in candidates.values()]
            hint = did_you_mean(glob, addresses, "give an address, a name, component/id or folder:NAME")
            raise KbcIacError(error("nothing-selected", f'--only "{glob}" matches nothing', hint))
        chosen |= matched
    files = {candidates[key][0] for key in chosen}
    return chosen | {key for key, (address, _) in candidates.items() if file_address(address) in files}


def about_selected(
    diagnostics: Iterable[Diagnostic], desired: Desired, selected: Collection[ResourceKey]
) -> list[Diagnostic]:
    """Without those in files that only other resources use."""
    own: set[str] = set()
    others: set[str] = set()
    for key, resource in desired.resources.items():
        (own if key in selected else others).update(_files_of(resource))
    return [found for found in diagnostics if found.file in own or found.file not in others]


def _files_of(resource: Resource) -> Iterator[str]:
    """Its own file, and its code files."""
    yield resource.place(()).file
    config = resource.content
    bodies: dict[JsonPath, JsonObject] = {("configuration",): config.configuration}
    bodies |= {("rows", index, "configuration"): row.configuration for index, row in enumerate(config.rows)}
    for root, body in bodies.items():
        for path in (("code_content",), *(code.path for code in codes_in(body))):
            yield resource.place((*root, *path)).file


def _matches(glob: str, address: str, config: Config) -> bool:
    names = [address, config.name, str(config.key)]
    if config.folder:
        names.append(f"folder:{config.folder}")
    # Many real names start with `[`, which a glob would read as a set of characters.
    return any(name == glob or fnmatchcase(name, glob.replace("[", "[[]")) for name in names)
