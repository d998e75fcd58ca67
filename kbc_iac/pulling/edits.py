"""Works out the new texts of each resource's files."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from kbc_iac.engine.plan.keep_or_rotate_secrets import cipher_digest
from kbc_iac.files.find_files import FileFilter
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.normal_form import OAUTH_POINTERS
from kbc_iac.model.component_ids import FLOWS, SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import KbcIacError, Place, error
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, Pointer, dig, leaves, pointer_text
from kbc_iac.model.secrets import SECRET_NAME, secret_name, secret_reference
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.decompiling import draft_file, fits_flow, fits_schedule, fits_variables
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.drafts import in_raw_form
from kbc_iac.pulling.editing.carrying import Carrier
from kbc_iac.pulling.editing.layers import Layers, with_override
from kbc_iac.pulling.editing.texts import Overriding, TextEditor
from kbc_iac.pulling.merging import Merge, Merger, spelled_out
from kbc_iac.pulling.paths import Paths
from kbc_iac.pulling.placing import Placer
from kbc_iac.pulling.secrets import (
    SecretNames,
    without_oauth,
    without_strays,
)
from kbc_iac.pulling.spelling import Speller, new_file_text, with_listed
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.rewrite import rewrite


@dataclass
class Edit:
    """All that a pull does for one resource file. It is made whole, or not at all."""

    address: str
    file: str
    is_new: bool
    texts: dict[str, str | None] = field(default_factory=dict)
    variables: dict[str, Json] = field(default_factory=dict)
    accepted: list[tuple[str, str]] = field(default_factory=list)  # secret names and digests of ciphers
    secrets: list[str] = field(default_factory=list)  # new names
    withheld: list[Pointer] = field(default_factory=list)
    oauth: list[Pointer] = field(default_factory=list)


@dataclass
class Manner:
    """How changes are written. The sets grow where the better way did not give what was meant."""

    as_override: bool
    raw: set[ResourceKey] = field(default_factory=set)  # to be written without short forms
    literal: set[str] = field(default_factory=set)  # files whose override takes values in place of variables


class Editor:
    """`catalog` is what the files should compile to once every edit is made."""

    def __init__(
        self,
        directory: Directory,
        live: LiveConfigs,
        merger: Merger,
        merges: Mapping[ResourceKey, Merge],
        importing: Collection[ResourceKey],
        editable: Collection[ResourceKey],
        manner: Manner,
    ) -> None:
        desired, sources = directory.desired, directory.sources
        self.manner = manner
        self._directory = directory
        self._live = live
        self._merger = merger
        self._merges = merges
        addresses = {*sources.resources, *(resource.address for resource in desired.resources.values())}
        self._paths = Paths(sources.files.root, FileFilter(directory.settings.exclude), addresses)
        self._names = SecretNames(self._secret_names_in_use(importing) if merges or importing else ())
        self.before = Catalog(desired.resources, desired.contents())
        imported = {key: _with_subscriptions(live.resources[key].content, live) for key in importing}
        self.catalog = Catalog(desired.resources, self._remaining() | imported)
        placer = Placer(self.catalog, self._paths, live, manner.raw)
        placer.place(importing, [key for key in editable if key in self.catalog.addresses])
        changed = [self.before.addresses[key] for key in merges] + [
            self.catalog.addresses[key] for key in importing
        ]
        self.edits = {
            address: Edit(
                address, placer.files.get(address) or self._file_of(address), address in placer.files
            )
            for address in sorted(set(map(file_address, changed)))
        }
        for edit in self.edits.values():
            self._prepare(edit)

    def write(self, edit: Edit) -> None:
        """Fills in its texts, or raises where a person has to make the change."""
        directory = self._directory
        suffix = f".{directory.environment_name}" if self.manner.as_override and not edit.is_new else ""
        speller = Speller(edit.file, self.catalog, self._paths, directory.desired.sensitive, suffix)
        if edit.is_new:
            edit.texts[edit.file] = self._new_text(edit, speller)
        elif edit.address not in directory.sources.resources:
            message = "it is one of the copies that `for_each` makes, and an override would change them all"
            hint = "write ${each.value.FIELD} for what differs, and set that in this environment's variable"
            raise KbcIacError(error("cannot-edit", message, hint, Place(edit.file)))
        elif edit.address in self.catalog.keys:
            self._rewrite(edit, speller)
        elif self.manner.as_override and directory.sharing(edit.address):
            document = directory.sources.resources[edit.address]
            excluded = with_listed(document.data, "environments", [f"!{directory.environment_name}"])
            edit.texts[edit.file] = rewrite(document, excluded)
        else:
            edit.texts |= dict.fromkeys([edit.file, *self._tests_of(edit.address)])
        edit.texts |= speller.code_files

    def _tests_of(self, address: str) -> Iterator[str]:
        for file in self._directory.test_files if self.before.keys[address].component in FLOWS else ():
            with suppress(KbcIacError):  # `kbc-iac test` reports it
                if (
                    dig(parse_document(self._directory.sources.files.text(file), file).data, "flow")
                    == address
                ):
                    yield file

    def _file_of(self, address: str) -> str:
        directory = self._directory
        return directory.sources.resources[
            directory.definer(self.before.resources[self.before.keys[address]])
        ].file

    def _remaining(self) -> dict[ResourceKey, Config]:
        configs = dict(self.before.configs)
        for key, merge in self._merges.items():
            address = self.before.addresses[key]
            if merge.after is None:
                for member in self.before.members.get(address, [key]):
                    configs.pop(member, None)
            elif key in configs:
                configs[key] = merge.after
        for key in [key for key in configs if self._is_unlinked(key, configs)]:
            del configs[key]
        return configs

    def _is_unlinked(self, key: ResourceKey, configs: Mapping[ResourceKey, Config]) -> bool:
        """Whether these are the variables of a holder that is gone, or that no longer uses them."""
        holder, _, last = self.before.addresses[key].rpartition(".")
        if last != "variables" or not self.before.is_part(key) or key.component == SCHEDULER:
            return False
        owner = self.before.keys[file_address(holder)]
        if owner not in self._merges:
            return False
        body = configs[owner] if holder in self.before.keys else configs[owner].row(self.before.ids[holder])
        return body is None or str(dig(body.configuration, "variables_id")) != key.id

    def _secret_names_in_use(self, importing: Iterable[ResourceKey]) -> list[str]:
        desired = self._directory.desired
        used = [
            secret_name(value) or "" for one in desired.contents().values() for value in one.secrets.values()
        ]
        records = (self._live.resources[key].record for key in importing)
        return used + [entry.name for record in records if record for entry in record.secrets]

    def _prepare(self, edit: Edit) -> None:
        """Takes everything secret out of the file's configurations."""
        resources = self._directory.desired.resources
        for key in self.before.members.get(edit.address, ()):
            self.before.configs[key] = spelled_out(resources[key])
        for key in self.catalog.members.get(edit.address, ()):
            config = self.catalog.configs[key]
            if key in self._merges:
                written = [value for _, value in leaves(resources[key].content.document())]
                config = self._without_secrets(edit, config, self._merges[key].secrets, written)
            elif key in resources:
                config = self.before.configs[key]
            else:
                config, oauth = without_oauth(config)
                edit.oauth += oauth
                config = self._without_secrets(edit, config, self._recorded_names(config), [])
            self.catalog.configs[key] = config

    def _without_secrets(
        self, edit: Edit, config: Config, known: Mapping[JsonPath, str | None], written: list[Json]
    ) -> Config:
        held = config.secrets
        config, withheld = without_strays(config, written)
        edit.withheld += withheld
        names = self._names.name(config, held, self.catalog, known)
        named = config.with_secrets({path: secret_reference(name) for path, name in names.items()})
        found = self._live.resources[config.key]
        edit.secrets += [name for at, name in names.items() if edit.is_new or at not in known]
        if names and found.baseline:  # otherwise a cipher is kept anyway
            bound = self._merger.bind(named, found).as_applied.secrets
            edit.accepted += [(names[at], cipher_digest(held[at])) for at in names if bound[at] != held[at]]
        return named

    def _recorded_names(self, config: Config) -> dict[JsonPath, str | None]:
        """What was applied from these files once gets its secrets' names back."""
        record = self._live.resources[config.key].record
        if record is None:
            return {}
        names = {one.cipher: one.name for one in record.secrets if re.fullmatch(SECRET_NAME, one.name)}
        names.pop(cipher_digest(None), None)
        digests = {path: cipher_digest(value) for path, value in config.secrets.items()}
        return {path: names[digest] for path, digest in digests.items() if digest in names}

    def _new_text(self, edit: Edit, speller: Speller) -> str:
        key = self.catalog.keys[edit.address]
        draft = draft_file(edit.address, self.catalog)
        data: JsonObject = speller.data(in_raw_form(draft) if key in self.manner.raw else draft)
        record = self._live.resources[key].record
        data |= {"protect": True} if record and record.protect else {}
        data |= {"oauth": True} if edit.oauth else {}
        data |= {"environments": [self._directory.environment_name]} if self.manner.as_override else {}
        ignore = [*edit.withheld, *_beside_a_placeholder(edit.oauth, self.catalog.configs[key])]
        return speller.tagged(new_file_text(with_listed(data, "ignore", map(pointer_text, ignore))), data)

    def _rewrite(self, edit: Edit, speller: Speller) -> None:
        document = self._directory.sources.resources[edit.address]
        for catalog in (self.before, self.catalog):
            for key in catalog.members[edit.address]:
                _check_fits(catalog.configs[key], catalog.addresses[key], Place(edit.file))
        editor = TextEditor(self._directory, self.before, speller, self._overriding(edit))
        layers = Layers(self._directory, edit.address, as_override=self.manner.as_override)
        seen = Carrier(edit.file, layers, editor, speller).carry(
            draft_file(edit.address, self.before), draft_file(edit.address, self.catalog)
        )
        data = layers.giving(with_listed(seen, "ignore", map(pointer_text, edit.withheld)))
        texts = {edit.file: speller.tagged(rewrite(document, data), data), **editor.texts}
        known = self._directory.sources.files.known
        edit.texts |= {file: text for file, text in texts.items() if text != known.get(file)}
        edit.variables = editor.variables

    def _overriding(self, edit: Edit) -> Overriding:
        directory = self._directory
        if not self.manner.as_override:
            return Overriding()
        document = directory.sources.resources[edit.address]
        shared = {file for file, users in directory.users.items() if users != [edit.address]}
        if directory.sharing(edit.address):
            for_others = replace(document, data=with_override(document.data, directory.environment_name, {}))
            shared |= directory.sources.included_files(for_others)
        return Overriding(shared, variables=edit.address in self.manner.literal, each=True)


def _with_subscriptions(config: Config, live: LiveConfigs) -> Config:
    """All of them, unless a record says which are ours."""
    is_recorded = live.resources[config.key].record is not None
    subscriptions = None if is_recorded else (live.services.notifications or {}).get(config.key)
    return replace(config, notifications=subscriptions) if subscriptions else config


def _beside_a_placeholder(pointers: list[Pointer], config: Config) -> list[Pointer]:
    """Once one row sets its authorisation, those of the other rows are no longer left alone unasked."""
    is_set = any(dig(row.document(), *OAUTH_POINTERS[0]) is not None for row in config.rows)
    return [pointer for pointer in pointers if is_set and pointer[0] == "rows"]


def _check_fits(config: Config, address: str, place: Place) -> None:
    if address != file_address(address):
        fits = fits_schedule(config) if config.key.component == SCHEDULER else fits_variables(config)
    else:
        fits = address.startswith("config.") or fits_flow(config)
    if not fits:
        message = f"the short form of {address} cannot hold all that Keboola has"
        raise KbcIacError(error("cannot-edit", message, "write it as a `kind: config` of its own", place))
