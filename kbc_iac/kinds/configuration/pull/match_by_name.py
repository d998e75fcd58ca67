"""Finds twins: live configurations and rows that match the files but have other ids. Their ids go into `ids`."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.merge_with_live import is_never_applied
from kbc_iac.kinds.configuration.links import Producers, links, schedule_target
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.pull.choose_file_and_folder import row_keys
from kbc_iac.kinds.configuration.pull.pair_flow_steps import pair_flow_steps
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG, ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, error
from kbc_iac.model.json_values import dig

_LINKS = {"variables_id": VARIABLES, "shared_code_id": SHARED_CODE}


class _Unpaired(NamedTuple):
    """A configuration or row that has not yet been matched between the files and the live project."""

    handle: str  # its address in the files, or its id in Keboola
    name: str
    key: ResourceKey
    traits: Sequence[Hashable]  # what it would have in common with its twin, the most telling first


class Twins:
    def __init__(self, directory: Directory, live: LiveConfigs) -> None:
        self.directory = directory  # with the new `ids`
        self._configs = live.contents()
        self._ids: dict[str, str] = {}
        self.schedules: dict[object, set[ResourceKey]] = defaultdict(set)  # by the key of what they start
        for key, config in self._configs.items():
            self.schedules[schedule_target(config)].add(key)
        # Each round compiles the files again, since links and derived ids follow what was paired before.
        while ids := (search := _Search(self.directory, live)).surest_pairs():
            self._add(ids)
        step_ids: dict[str, str] = {}
        for resource, twin in search.never_applied():
            if twin.key.component in FLOWS:
                step_ids |= pair_flow_steps(resource, twin, self.directory.environment.ids)
        self._add(step_ids)
        self._ambiguous = list(search.ambiguous.values())
        self._resources = search.resources

    def describe(self) -> list[str]:
        """Returns a line of output for each id that was matched. Phases, tasks and transitions are only counted."""
        steps = {name for name in self._ids if Address(name).part_steps[:1] in (["phases"], ["tasks"])}
        lines = [f"{address} is {self._ids[address]}" for address in sorted(self._ids.keys() - steps)]
        return [*lines, f"phases, tasks and transitions: {len(steps)}"] if steps else lines

    def undecided(self) -> set[ResourceKey]:
        """Returns the live configurations that might match an existing file, with their variables and schedules."""
        # Importing one of these could give a configuration a second file.
        groups = (twins for own, twins in self._ambiguous if own.handle == self._resources[own.key].address)
        keys = {twin.key for twins in groups for twin in twins}
        used = (link for key in keys for link in links(self._configs[key], self._configs))
        variables = {link.target for link in used if link.purpose == "variables"}
        return keys.union(variables, *(self.schedules[key] for key in keys))

    def waiting_files(self) -> set[str]:
        """Returns the files that `pull` must skip because they, or files they use, have no clear match in Keboola."""
        if not (ambiguous := {own.key for own, _ in self._ambiguous}):
            return set()
        desired = self.directory.desired.of_kind(CONFIG)
        configs = desired.contents()
        producers = Producers(ambiguous)
        waiting: set[str] = set()
        for key, config in configs.items():
            targets = (link.target for link in links(config, configs))
            if ambiguous & {key, *targets, *producers.read_by(config)}:
                waiting.add(desired.resources[key].address.root)
        return waiting

    def errors(self) -> Iterator[Diagnostic]:
        name = self.directory.environment_name
        file = self.directory.settings.files.file_of("environments", name, "ids")
        for own, twins in self._ambiguous:
            address = json.dumps(own.handle)
            lines = (f'{address} = {json.dumps(twin.handle)} for "{twin.name}"' for twin in twins)
            hint = f"add one to `environments.{name}.ids` in {file}, and pull again: "
            hint += f"{'; '.join(lines)}; or an unused id if it has no twin"
            message = f"it is not clear which twin {own.handle} has"
            yield error("ambiguous-twin", message, hint, self._resources[own.key].place(()))

    def _add(self, ids: Mapping[str, str]) -> None:
        if ids:
            self.directory = self.directory.with_ids(ids)
            self._ids |= ids


class _Search:
    def __init__(self, directory: Directory, live: LiveConfigs) -> None:
        self.ambiguous: dict[str, tuple[_Unpaired, list[_Unpaired]]] = {}  # each with its possible twins
        self.resources: Mapping[ResourceKey, ConfigResource] = directory.desired.of_kind(CONFIG).resources
        self._pinned = directory.environment.ids
        self._live = live
        deleted = () if is_never_applied(live) else live.trash
        self._missing = {
            key: resource
            for key, resource in self.resources.items()
            if key not in live.resources and key not in deleted and resource.address not in self._pinned
        }
        self._unmanaged = {
            key: existing.content
            for key, existing in live.resources.items()
            if key not in self.resources and not existing.owner and not existing.baseline
        }

    def surest_pairs(self) -> dict[str, str]:
        """Matches files to live configurations or rows by the surest method that finds any. Returns ids by address."""
        if not self._missing:  # the usual case
            return self._pair_rows()
        named = [resource for resource in self._missing.values() if not resource.address.is_part]
        linkable = [resource for resource in named if resource.content.key.component in _LINKS.values()]
        others = [item for item in named if item.content.key.component not in (SCHEDULER, *_LINKS.values())]
        schedules = [resource for resource in self._missing.values() if schedule_target(resource.content)]
        return (
            self._pair_rows()
            or self._pair_by_links()
            or self._pair_configs(schedules, _schedule_traits)
            or self._pair_configs(others, _name_traits)
            or self._pair_configs(linkable, _name_traits)
        )

    def never_applied(self) -> Iterator[tuple[ConfigResource, Config]]:
        return ((own, twin) for own, twin in self._paired() if not self._live.resources[twin.key].baseline)

    def _paired(self) -> Iterator[tuple[ConfigResource, Config]]:
        for key, resource in self.resources.items():
            if (existing := self._live.resources.get(key)) and (existing.baseline or not existing.owner):
                yield resource, existing.content

    def _pair_configs(self, missing: list[ConfigResource], traits: Callable[[Config], Any]) -> dict[str, str]:
        def unpaired(handle: str, config: Config) -> _Unpaired:
            return _Unpaired(handle, config.name, config.key, traits(config))

        files = [unpaired(resource.address, resource.content) for resource in missing]
        return self._pair(files, [unpaired(key.id, config) for key, config in self._unmanaged.items()])

    def _pair_by_links(self) -> dict[str, str]:
        """Matches variables and shared code to live ones, by following links from configurations already matched."""
        pairs: dict[ResourceKey, ResourceKey] = {}
        for resource, twin in self._paired():
            rows = ((row, twin.row(row.id)) for row in resource.content.rows)
            bodies = [(resource.content.configuration, twin.configuration)]
            bodies += ((row.configuration, twin_row.configuration) for row, twin_row in rows if twin_row)
            for pair, (field, component) in product(bodies, _LINKS.items()):
                own, live = (ResourceKey(component, str(body.get(field))) for body in pair)
                if own in self._missing and live in self._unmanaged and live not in pairs.values():
                    pairs.setdefault(own, live)
        return {self._missing[own].address: live.id for own, live in pairs.items()}

    def _pair_rows(self) -> dict[str, str]:
        ids: dict[str, str] = {}
        for resource, twin in self.never_applied():
            config = resource.content
            group, keys = row_keys(config, resource.address, resource.row_ids)
            is_only_set = config.key.component == VARIABLES and len(config.rows) == len(twin.rows) == 1
            files, live = [], []
            for row in config.rows:
                address = resource.address.part(group, keys[row.id])
                if not twin.row(row.id) and address not in self._pinned:
                    files.append(_Unpaired(address, row.name, config.key, [is_only_set or row.name]))
            for row in twin.rows:
                if not config.row(row.id):
                    live.append(_Unpaired(row.id, row.name, twin.key, [is_only_set or row.name]))
            ids |= self._pair(files, live)
        return ids

    def _pair(self, files: list[_Unpaired], live: list[_Unpaired]) -> dict[str, str]:
        """Matches items in the files to live items by a unique trait, such as a name. Ties are noted as ambiguous."""
        if not files:
            return {}
        groups: defaultdict[Hashable, tuple[list[_Unpaired], list[_Unpaired]]] = defaultdict(lambda: ([], []))
        for rank in range(len(files[0].traits)):
            groups.clear()
            for side, items in enumerate((files, live)):
                for item in items:
                    groups[item.traits[rank]][side].append(item)
            unique = [(own, twins) for own, twins in groups.values() if len(own) == len(twins) == 1]
            if unique:
                return {own.handle: twin.handle for [own], [twin] in unique}
        for own, twins in groups.values():
            self.ambiguous |= {item.handle: (item, twins) for item in own if twins}
        return {}


def _name_traits(config: Config) -> list[Hashable]:
    language = config.configuration.get("componentId") if config.key.component == SHARED_CODE else None
    return [(config.key.component, config.name, str(language))]


def _schedule_traits(config: Config) -> list[Hashable]:
    target = schedule_target(config)
    return [(target, config.name), (target, str(dig(config.configuration, "schedule", "cronTab"))), target]
