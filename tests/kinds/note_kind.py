"""A whole kind in one file, as an example and as a test of the seam. It has no versions and no trash.

A note is one entry of a branch's metadata. Its record is a second entry, written in the same request.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from kbc_iac.engine.apply.kind_writer import Stage, Writer
from kbc_iac.engine.kind import Kind
from kbc_iac.engine.load.file_kind import FileKind, ResourceForm
from kbc_iac.engine.plan.kind_rules import Rules, record_fields
from kbc_iac.engine.rollback import Undo, earlier_resource
from kbc_iac.keboola.http import Request
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.desired import Resource
from kbc_iac.model.journal import JournalEntry
from kbc_iac.model.json_values import digest
from kbc_iac.model.last_applied_record import NOBODY, Record, parse_stored
from kbc_iac.model.live import Baseline, Live, LiveResource
from kbc_iac.templates.address_book import RefTarget


@dataclass(frozen=True)
class Note(Content):
    value: str

    @classmethod
    def of(cls, note_id, value):
        return cls(ResourceKey.of_kind("note", note_id), note_id, value)

    def document(self):
        return {"value": self.value}

    @classmethod
    def from_document(cls, key, document):
        return cls.of(key.id, document["value"])


class NoteForm(ResourceForm):
    kind: Literal["note"]
    id: str | None = None
    value: str


class NoteRecord(Record):
    owner: str
    value: str  # with no versions to read back, the record keeps what was applied


class NoteEntry(JournalEntry):
    record: NoteRecord | None = None
    value: str | None = None  # before the change


class NoteWriter(Writer):
    def journal_fields(self, change):
        return {"value": change.intent.before and change.intent.before.value}

    def steps(self, changes, context):
        return {change.key: self._steps_of(change, context) for change in changes}

    def _steps_of(self, change, context):
        if change.action == "delete":
            return {Stage.REMOVE: partial(_delete, context.session, change.id)}
        return {Stage.WRITE: partial(self._write, change, context)}

    def forget(self, session, key):
        _set(session, {f"record.{key.id}": NOBODY})

    def _write(self, change, context):
        note, intent = change.intent.wanted, change.intent
        record = NoteRecord(
            **record_fields(change.address, intent, note, context.session.target.branch_id),
            fingerprint=digest(note.value),
            owner=context.plan.desired.owner,
            value=intent.record.value if intent.leaves_drift else note.value,
        )
        _set(
            context.session,
            {f"note.{change.id}": note.value, f"record.{change.id}": record.model_dump_json()},
        )


class NoteKind(Kind):
    name = "note"
    content_type = Note
    journal_entry_type = NoteEntry
    writer = NoteWriter()
    file_kinds = (
        FileKind(
            "note",
            NoteForm,
            register_ids=lambda definition, form, book: book.add(
                definition, RefTarget(ResourceKey.of_kind("note", form.id or definition.address.key))
            ),
            compile=lambda file, form, book: [file.resource(Note.of(book[file.address].id, form.value))],
        ),
    )

    def fetch(self, session, request):
        values = {key: entry["value"] for key, entry in _read(session).items()}
        resources = {}
        for name in filter(lambda name: name.startswith("note."), values):
            note = Note.of(name.removeprefix("note."), values[name])
            found = LiveResource(note)
            if record := parse_stored(NoteRecord, values.get(f"record.{note.key.id}", "")):
                baseline = Baseline(
                    replace(note, value=record.value), matches_record=record.value == note.value
                )
                found = LiveResource(
                    note, record.owner, record, baseline if record.owner == request.owner else None
                )
            resources[note.key] = found
        return Live(session.target, resources)

    def rules(self, desired, live, options):
        return Rules(desired.of_kind(self.name), live, options)

    def undo(self, session, owner, live, entries):
        changed = (entry for entry in entries if not entry.adds)
        resources = {one.key: earlier_resource(one, Note.of(one.id, one.value), Resource) for one in changed}
        return Undo(resources, live)


def _url(session):
    return f"{session.api}/branch/{session.target.branch_id}/metadata"


def _read(session):
    return {
        entry["key"]: entry for entry in session.http.read(Request("read the notes", "GET", _url(session)))
    }


def _set(session, values):
    body = {"metadata": [{"key": key, "value": value} for key, value in values.items()]}
    session.http.write(Request("write a note", "POST", _url(session), body), lambda: False)


def _delete(session, note_id):
    for key, entry in _read(session).items():
        if key in (f"note.{note_id}", f"record.{note_id}"):
            request = Request("delete a note", "DELETE", f"{_url(session)}/{entry['id']}")
            session.http.write(request, lambda key=key: key not in _read(session))
