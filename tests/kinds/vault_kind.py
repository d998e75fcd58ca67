"""A second example kind: it has secrets, one file defines several resources, and Keboola gives it no metadata.

So each variable's record is a row of the journal store. It is a test of the seam, and not fit for production.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.apply.kind_writer import Stage, Writer
from kbc_iac.engine.kind import Kind
from kbc_iac.engine.load.file_kind import FileKind, ResourceForm
from kbc_iac.engine.plan.kind_rules import Rules, record_fields
from kbc_iac.engine.pull.kind_puller import Puller
from kbc_iac.engine.rollback import Undo
from kbc_iac.keboola.http import Request
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.journal import JournalEntry, parse_row
from kbc_iac.model.json_values import digest
from kbc_iac.model.last_applied_record import Record
from kbc_iac.model.live import Baseline, Live, LiveResource
from kbc_iac.model.secrets import is_cipher, secret_name
from kbc_iac.templates.address_book import RefTarget
from kbc_iac.templates.expandable_lists import FileLayout
from tests.kinds.note_kind import earlier_resources


@dataclass(frozen=True)
class Variable(Content):
    value: str

    @classmethod
    def of(cls, name, value):
        return cls(ResourceKey.of_kind("vault", name), name, value)

    def document(self):
        return {"#value" if is_cipher(self.value) or secret_name(self.value) else "value": self.value}

    @classmethod
    def from_document(cls, key, document):
        return cls.of(key.id, *document.values())


class VaultForm(ResourceForm):
    kind: Literal["vault"]
    variables: dict[str, str]


class VaultRecord(Record):
    value: str


class VaultEntry(JournalEntry):
    record: VaultRecord | None = None
    value: str | None = None


@dataclass(frozen=True)
class LiveVault(Live):
    deleted: dict = None  # variables that have a record and are gone


class VaultRules(Rules):
    def deleted_outside(self, key):
        return self.live.deleted.get(key)

    def producers(self, content):
        keys = {*self.live.resources, *self.desired.resources}
        return [key for key in keys if f"{{{{ vault.{key.id} }}}}" in content.text]

    def rank(self, key):
        return 9  # last, unless something reads it


class VaultWriter(Writer):
    def journal_fields(self, change):
        return {"value": change.intent.before and change.intent.before.value}

    def steps(self, changes, context):
        return {
            change.key: {
                Stage.WRITE if change.intent.wanted else Stage.REMOVE: partial(_write, change, context)
            }
            for change in changes
        }

    def forget(self, session, key):
        JournalStore(session).prune([f"vault-{key.id}"])


class VaultPuller(Puller):
    def decompile(self, address, index):
        variables = (index.contents[key] for key in index.by_file[address])
        return {"kind": "vault", "variables": {variable.name: variable.value for variable in variables}}


def _register_ids(definition, form, book):
    for name in form.variables:
        part = definition._replace(
            address=definition.address.part("variables", name), path=("variables", name)
        )
        book.add(part, RefTarget(ResourceKey.of_kind("vault", name)))


def _compile(file, form, book):
    return [
        replace(file.resource(Variable.of(name, value)), address=file.address.part("variables", name))
        for name, value in form.variables.items()
    ]


class VaultKind(Kind):
    name = "vault"
    content_type = Variable
    journal_entry_type = VaultEntry
    writer = VaultWriter()
    puller_type = VaultPuller
    file_kinds = (
        FileKind("vault", VaultForm, _register_ids, _compile, FileLayout(secret_fields=["variables"])),
    )

    def fetch(self, session, request):
        store = JournalStore(session).read()
        records = (
            [parse_row(VaultRecord, row) for row in store.rows if row.id.startswith("vault-")]
            if store
            else []
        )
        live = (Variable.of(name, variable["value"]) for name, variable in _read(session).items())
        resources, deleted = {variable.key: LiveResource(variable) for variable in live}, {}
        for record in records:
            applied = Variable.of(record.id, record.value)
            if existing := resources.get(applied.key):
                baseline = Baseline(applied, matches_record=applied == existing.content)
                resources[applied.key] = LiveResource(existing.content, request.owner, record, baseline)
            else:
                deleted[applied.key] = LiveResource(applied, request.owner, record)
        return LiveVault(session.target, resources, deleted=deleted)

    def rules(self, desired, live, options):
        return VaultRules(desired.of_kind(self.name), live, options)

    def undo(self, session, owner, live, entries):
        return Undo(earlier_resources(entries, Variable), live)


def _url(session):
    return f"{session.service_url('vault')}/variables"


def _read(session):
    return {item["key"]: item for item in session.http.read(Request("read the vault", "GET", _url(session)))}


def _write(change, context):
    session, wanted, row = context.session, change.intent.wanted, f"vault-{change.id}"
    if old := _read(session).get(change.id):
        session.http.write(
            Request("delete a variable", "DELETE", f"{_url(session)}/{old['hash']}"), lambda: False
        )
    if context.store.read().row(row):
        context.store.prune([row])
    if wanted:
        body = {"key": change.id, "value": wanted.value}
        session.http.write(Request("write a variable", "POST", _url(session), body), lambda: False)
        fields = record_fields(change.address, change.intent, wanted, session.target.branch_id)
        context.store.add(
            row, "Vault", VaultRecord(**fields, fingerprint=digest(wanted.value), value=wanted.value)
        )
