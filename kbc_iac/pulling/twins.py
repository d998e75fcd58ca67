"""Finds what a project already has of the files under other ids, and records those in `ids`."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kbc_iac.kinds.configuration.links import Producers, links
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import Diagnostic, error
from kbc_iac.model.json_values import dig
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.editing.settings import SettingsEditor
from kbc_iac.pulling.twin_steps import step_ids
from kbc_iac.settings.settings_form import SETTINGS_FILE

_LINKS = {"variables_id": VARIABLES, "shared_code_id": SHARED_CODE}


class Doubt(NamedTuple):
    """Several could be its twin, or several files could have the one."""

    resource: ConfigResource
    address: str  # its own, or that of one of its rows
    candidates: Mapping[str, str]  # names by id


@dataclass(frozen=True)
class Twins:
    directory: Directory  # with the new `ids`
    ids: Mapping[str, str]
    doubts: tuple[Doubt, ...]

    def undecided(self, live: LiveConfigs) -> set[ResourceKey]:
        """The candidates and their parts. Importing one could give a configuration a second file."""
        configs = live.contents()
        candidates = {
            ResourceKey(one.resource.content.key.component, candidate)
            for one in self.doubts
            for candidate in one.candidates
            if one.address == one.resource.address
        }
        parts = {
            link.target
            for key in candidates
            for link in links(configs[key], configs)
            if link.purpose == "variables"
        }
        return candidates | parts | {key for key, one in configs.items() if _started_by(one) in candidates}

    def waiting(self) -> set[str]:
        """The files that are in doubt or refer to one that is. Their differences mean nothing yet."""
        desired, doubted = self.directory.desired, {one.resource.content.key for one in self.doubts}
        configs, producers = desired.contents(), Producers(doubted)
        return {
            file_address(desired.resources[key].address)
            for key, config in (configs.items() if doubted else ())
            if doubted & {key, *(link.target for link in links(config, configs)), *producers.read_by(config)}
        }

    def questions(self) -> Iterator[Diagnostic]:
        for resource, address, candidates in self.doubts:
            lines = (
                f'{json.dumps(address)} = {json.dumps(one)} for "{name}"' for one, name in candidates.items()
            )
            hint = f"add one to `environments.{self.directory.environment_name}.ids`, and pull again: "
            hint += f"{'; '.join(lines)}; or an unused id if it has no twin"
            message = f"it is not clear which twin {address} has"
            yield error("ambiguous-twin", message, hint, resource.place(()))


def pair_twins(directory: Directory, live: LiveConfigs) -> Twins:
    """Each round compiles the files anew, since links and derived ids follow what was paired before."""
    ids: dict[str, str] = {}
    while found := (search := _Search(directory, live)).surest():
        ids |= found
        directory = _with_ids(directory, found)
    for resource, twin in search.unadopted():
        if twin.key.component in FLOWS:
            found |= step_ids(resource, twin, directory.environment.ids)
    return Twins(_with_ids(directory, found), ids | found, tuple(search.doubts.values()))


def is_untouched(live: LiveConfigs) -> bool:
    """Whether these files have never been applied there."""
    return not live.journal and not any(found.baseline for found in live.resources.values())


def _with_ids(directory: Directory, ids: Mapping[str, str]) -> Directory:
    if not ids:
        return directory
    settings = SettingsEditor(directory.settings_text)
    settings.set_ids(directory.environment_name, ids)
    return directory.with_texts({SETTINGS_FILE: settings.text})


class _Side(NamedTuple):
    """A configuration or a row that has no twin yet."""

    handle: str  # its address in the files, and its id in Keboola
    name: str
    content: Config


class _Search:
    def __init__(self, directory: Directory, live: LiveConfigs) -> None:
        self.doubts: dict[str, Doubt] = {}
        self._resources = directory.desired.resources
        self._pinned = directory.environment.ids
        self._live = live
        deleted = () if is_untouched(live) else live.trash
        self._missing = {
            key: one
            for key, one in self._resources.items()
            if key not in live.resources and key not in deleted and one.address not in self._pinned
        }
        self._free = {
            key: found.content
            for key, found in live.resources.items()
            if key not in self._resources and not found.owner and not found.baseline
        }

    def surest(self) -> dict[str, str]:
        """Ids by address. A link from a twin counts for more than a name does."""
        return (
            self._rows()
            or self._linked()
            or self._schedules()
            or self._named(lambda component: component not in (SCHEDULER, *_LINKS.values()))
            or self._named(lambda component: component in _LINKS.values())
        )

    def unadopted(self) -> Iterator[tuple[ConfigResource, Config]]:
        for resource, twin in self._pairs():
            if not self._live.resources[twin.key].baseline:
                yield resource, twin

    def _pairs(self) -> Iterator[tuple[ConfigResource, Config]]:
        for key, resource in self._resources.items():
            if (found := self._live.resources.get(key)) and (found.baseline or not found.owner):
                yield resource, found.content

    def _named(self, is_wanted: Callable[[str], bool]) -> dict[str, str]:
        def trait(side: _Side) -> Hashable:
            component = side.content.key.component
            language = side.content.configuration.get("componentId") if component == SHARED_CODE else None
            return component, side.name, str(language)

        ours = [one for key, one in self._missing.items() if is_wanted(key.component) and not _is_part(one)]
        return self._match(_sides(ours), _live_sides(self._free.values()), trait)

    def _schedules(self) -> dict[str, str]:
        def among_siblings(trait: Callable[[_Side], Hashable]) -> Callable[[_Side], Hashable]:
            return lambda side: (_started_by(side.content), trait(side))

        return self._match(
            _sides(one for one in self._missing.values() if _started_by(one.content)),
            _live_sides(filter(_started_by, self._free.values())),
            among_siblings(lambda side: side.name),
            among_siblings(lambda side: str(dig(side.content.configuration, "schedule", "cronTab"))),
            among_siblings(lambda _: None),
        )

    def _linked(self) -> dict[str, str]:
        """Variables and shared code, through a configuration or a row that uses them."""
        pairs: dict[ResourceKey, ResourceKey] = {}
        for resource, twin in self._pairs() if self._missing else ():
            bodies = [(resource.content.configuration, twin.configuration)]
            bodies += (
                (row.configuration, other.configuration)
                for row in resource.content.rows
                if (other := twin.row(row.id))
            )
            for holders in bodies:
                for field, component in _LINKS.items():
                    ours, theirs = (ResourceKey(component, str(one.get(field))) for one in holders)
                    if ours in self._missing and theirs in self._free and theirs not in pairs.values():
                        pairs.setdefault(ours, theirs)
        return {self._missing[ours].address: theirs.id for ours, theirs in pairs.items()}

    def _rows(self) -> dict[str, str]:
        ids: dict[str, str] = {}
        for resource, twin in self.unadopted():
            config = resource.content
            catalog = Catalog({config.key: resource}, {config.key: config})
            ours = [
                _Side(address, row.name, config)
                for row in config.rows
                if not twin.row(row.id)
                and (address := str(catalog.address(config.key, row.id))) not in self._pinned
            ]
            theirs = [_Side(row.id, row.name, twin) for row in twin.rows if not config.row(row.id)]
            is_only_set = config.key.component == VARIABLES and len(config.rows) == len(twin.rows) == 1
            ids |= self._match(ours, theirs, (lambda _: None) if is_only_set else (lambda side: side.name))
        return ids

    def _match(
        self, ours: list[_Side], theirs: list[_Side], *traits: Callable[[_Side], Hashable]
    ) -> dict[str, str]:
        """Those that alone share a trait. Any that still share the last one with others are doubts."""
        for trait in traits:
            groups: defaultdict[Hashable, tuple[list[_Side], list[_Side]]] = defaultdict(lambda: ([], []))
            for position, sides in enumerate((ours, theirs)):
                for side in sides:
                    groups[trait(side)][position].append(side)
            if sure := {a[0].handle: b[0].handle for a, b in groups.values() if len(a) == len(b) == 1}:
                return sure
        for group, candidates in groups.values():
            for side in group if candidates else ():
                names = {one.handle: one.name for one in candidates}
                self.doubts[side.handle] = Doubt(self._resources[side.content.key], side.handle, names)
        return {}


def _sides(resources: Iterable[ConfigResource]) -> list[_Side]:
    return [_Side(one.address, one.content.name, one.content) for one in resources]


def _live_sides(configs: Iterable[Config]) -> list[_Side]:
    return [_Side(one.key.id, one.name, one) for one in configs]


def _is_part(resource: ConfigResource) -> bool:
    return resource.address != file_address(resource.address)


def _started_by(config: Config) -> ResourceKey | None:
    """What a schedule starts."""
    return (
        next((link.target for link in links(config, {}) if link.purpose == "schedule"), None)
        if config.key.component == SCHEDULER
        else None
    )
