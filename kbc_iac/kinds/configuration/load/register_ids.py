"""Adds the ids of a configuration, its rows, its variables and its schedules to the address book."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from kbc_iac.kinds.configuration.load.file_schemas import ConfigForm, FlowForm, Part, Variables
from kbc_iac.kinds.configuration.load.flow_step_ids import STEPS
from kbc_iac.model.component_ids import NEVER_COPIED, SCHEDULER, VARIABLES, default_bucket, is_journal_store
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.derived_ids import derived_id
from kbc_iac.model.diagnostics import fatal
from kbc_iac.templates.address_book import AddressBook, Definition, RefTarget

_Part = TypeVar("_Part", bound=Part)
_ID_FIELDS = ("id", "component")


class _ConfigOrRow(RefTarget):
    def attribute(self, address: str, name: str) -> str:
        if self.part_id is not None:
            message = f"{address} is a row, and only a configuration has a default bucket"
            raise fatal("invalid-reference", message, "name the row's configuration")
        return default_bucket(self.key)

    def __str__(self) -> str:
        return str(self.key) if self.part_id is None else f'the row "{self.part_id}"'


def register_ids(file: Definition, form: ConfigForm | FlowForm, book: AddressBook) -> None:
    key = _add_config(book, file, form.component, form.id or derived_id(file.key))
    book.unlisted.update(map(file.address.part, STEPS))  # a flow's steps may come and go
    _add_variables(book, file, form.variables, key.id)
    for definition, row in _parts(book, file, "rows", form.rows if isinstance(form, ConfigForm) else []):
        _add_variables(book, definition, row.variables, key.id, _add_row(book, definition, key, row))
    for definition, schedule in _parts(book, file, "schedules", form.schedules):
        _add_config(book, definition, SCHEDULER, schedule.id or derived_id(key.id, schedule.key_or_id))


def _add_variables(book: AddressBook, owner: Definition, form: Variables | None, *owner_ids: str) -> None:
    if form:
        variables = Definition(owner.address.part("variables"), owner.report, (*owner.path, "variables"))
        key = _add_config(book, variables, VARIABLES, form.id or derived_id(*owner_ids, "variables"))
        for definition, value_set in _parts(book, variables, "sets", form.all_sets):
            _add_row(book, definition, key, value_set)


def _parts(
    book: AddressBook, owner: Definition, group: str, parts: Sequence[_Part]
) -> Iterator[tuple[Definition, _Part]]:
    for index, part in enumerate(parts):
        address, path = owner.address.part(group, part.key_or_id), (*owner.path, group, index)
        if address in book:
            owner.report.repeated_key(path, group, part.key_or_id)
            owner.report.is_usable = False
        else:
            yield Definition(address, owner.report, path), part


def _add_config(book: AddressBook, definition: Definition, component: str, config_id: str) -> ResourceKey:
    address, report, path = definition
    key = ResourceKey(component, book.id_for(address, config_id))
    if component in NEVER_COPIED:
        message = f"{component} cannot be kept in a file: it is {NEVER_COPIED[component]}"
        hint = f"remove the file; a flow can still start it with `run: {component}/ID`"
        report.error(("component",), "unmanaged-component", message, hint)
    if is_journal_store(key):
        message = f"{key} is where kbc-iac keeps its lease and journal"
        report.error((*path, "id"), "reserved-id", message, "choose an id that does not start this way")
    return book.add(definition, _ConfigOrRow(key), _ID_FIELDS).key


def _add_row(book: AddressBook, definition: Definition, key: ResourceKey, row: Part) -> str:
    return book.add(definition, _ConfigOrRow(key, row.id or derived_id(row.key_or_id)), _ID_FIELDS).id
