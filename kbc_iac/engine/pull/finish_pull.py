"""The last stage of a pull: adds the findings that came from Keboola to `allow`, and builds the report for the user."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.decompiled_to_text import add_to_list
from kbc_iac.engine.pull.edit_files import Attempt
from kbc_iac.engine.pull.make_variables import MadeVariables
from kbc_iac.engine.pull.place_overrides import OverridePlace
from kbc_iac.engine.pull.pull_progress import PullState
from kbc_iac.engine.pull.update_overrides import FileInEnvironment
from kbc_iac.engine.pull.verify_edits import changed_environments
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.check_findings import Finding, to_diagnostics
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import Diagnostic, Place, in_order, warning
from kbc_iac.model.json_values import pointer_text, with_entry
from kbc_iac.model.pull_notes import PullNote, PullNotes
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.rewrite import rewrite


@dataclass(frozen=True)
class Pulled:
    texts: Mapping[str, str | None]  # by file; None removes the file
    new_files: Collection[str]
    paired: Sequence[str]  # the twins that were added to `ids`
    made_variables: Sequence[str]  # what --as-variables has set
    differences: Sequence[str]  # between the files and their twins
    kind_reports: Mapping[str, Sequence[str]]  # from `Puller.report`
    variables: Sequence[str]  # the variables that get a new value in this environment
    accepted_secrets: Sequence[str]  # the secrets whose cipher was set in Keboola
    new_secrets: Sequence[str]
    allowed: Mapping[str, Sequence[str]]  # the codes that were added to `allow`, by address
    skipped: Sequence[str]
    reaches: Sequence[str]  # the other environments that change too
    can_be_kept_here: bool  # whether --as-override could have spared them
    unmanaged: int  # how many more `--new` would import
    notes: PullNotes  # for kbc-iac.pulled
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class Start:
    """What a pull did before it merged anything."""

    on_disk: Directory
    with_twins: Directory  # with the twins' ids
    paired: Sequence[str]
    variables: MadeVariables


def finish_pull(start: Start, attempt: Attempt, after: Directory, texts: dict[str, str | None]) -> Pulled:
    state = attempt.state
    before = state.directory
    edits = attempt.edits.values()
    settings = start.on_disk.settings.files.texts
    rewritten = {file: text for puller in state.pullers.values() for file, text in puller.texts.items()}
    texts = {**rewritten, **texts}
    reaches = []
    if texts.keys() - settings.keys() and before.documents and not state.as_override:
        reaches = list(changed_environments(start.on_disk if rewritten else before, after))
    texts = {**start.variables.texts, **texts}
    allowed = _new_findings(state, start.with_twins, after) if texts else {}
    for address, codes in allowed.items():
        if address in after.documents:
            texts[after.documents[address].file] = _allow(state, after, Address(address), codes)
        else:
            texts |= _allow_in_instance(state, after, Address(address), codes, texts)
    texts |= {file: text for file, text in after.settings.files.texts.items() if text != settings[file]}
    masker = Masker({"before": dict(before.desired.sensitive), "after": dict(after.desired.sensitive)})
    reports = (report for puller in state.pullers.values() for report in puller.report(after).items())
    names = {key: masker.text(state.live[key].content.name) for key in state.skipped}
    return Pulled(
        texts=dict(sorted(texts.items())),
        new_files={file for file in texts.keys() - {*settings, *rewritten} if file not in before.users},
        paired=start.paired,
        made_variables=list(map(masker.text, start.variables.lines)),
        differences=state.differences,
        kind_reports={title: list(map(masker.text, lines)) for title, lines in reports},
        variables=sorted({name for edit in edits for name in edit.variables}),
        accepted_secrets=sorted({name for edit in edits for name, _ in edit.accepted_ciphers}),
        new_secrets=sorted({name for edit in edits for name in edit.new_secrets}),
        allowed=allowed,
        skipped=[f'{key} "{names[key]}": {reason}' for key, reason in state.skipped.items()],
        reaches=reaches,
        can_be_kept_here=not rewritten,
        unmanaged=state.unmanaged,
        notes=dict(_notes(state, after)),
        diagnostics=in_order(masker.diagnostics([*state.problems, *_warnings(attempt, after)])),
    )


def _new_findings(state: PullState, before: Directory, after: Directory) -> dict[str, list[str]]:
    """Returns, for each file, the codes of the warnings and errors that the pull has introduced."""
    new = _finding_codes(state, after)
    old = _finding_codes(state, before) if new and before.documents else {}
    return {address: sorted(added) for address in new if (added := new[address] - old.get(address, set()))}


def _findings(state: PullState, directory: Directory) -> Iterator[tuple[Resource, Finding]]:
    return (pair for puller in state.pullers.values() for pair in puller.findings(directory.desired))


def _finding_codes(state: PullState, directory: Directory) -> dict[str, set[str]]:
    masker = Masker(directory.desired.sensitive)
    codes = defaultdict(set)
    for resource, finding in _findings(state, directory):
        if finding.severity != "note" and not finding.is_allowed_in(resource):
            entry = finding.allow_entry
            can_be_written = masker.text(entry) == entry and "${" not in entry
            address = resource.address.root if resource.instance else directory.defined_in(resource)
            codes[address].add(entry if can_be_written else finding.code)
    for diagnostic in directory.desired.warnings:
        for address in directory.users.get(diagnostic.file or "", ()):
            if Address(address).kind != MODULE:  # an instance has no `allow`
                codes[address].add(diagnostic.code)
    return codes


def _allow(state: PullState, after: Directory, address: Address, codes: list[str]) -> str:
    """Adds entries to a file's `allow` list, and returns its new text. Edits the override if that replaces the list."""
    document = after.documents[address]
    if "for_each" not in document.data and (_is_only_here(state) or _overrides_allow(after, address)):
        file = FileInEnvironment(after, address, as_override=True)
        wanted = add_to_list(file.seen, "allow", codes, state.sections)
        return rewrite(document, file.data_that_gives(wanted))
    return rewrite(document, add_to_list(document.data, "allow", codes, state.sections))


def _is_only_here(state: PullState) -> bool:
    return state.as_override or state.as_variables


def _overrides_allow(directory: Directory, address: Address) -> bool:
    file = FileInEnvironment(directory, address, as_override=False)
    return bool(file.seen.get("allow") != file.document.data.get("allow"))


def _allow_in_instance(
    state: PullState, after: Directory, address: Address, codes: list[str], texts: Mapping[str, str | None]
) -> dict[str, str]:
    place = OverridePlace.of(after, address)
    document = after.documents[place.owner]
    document = parse_document(texts.get(document.file) or document.text, document.file)
    path = (*place.path(is_only_here=_is_only_here(state)), "allow")
    allow = add_to_list(after.report(address).unfilled_data, "allow", codes, state.sections)["allow"]
    return {document.file: rewrite(document, with_entry(document.data, path, allow))}


def _warnings(attempt: Attempt, after: Directory) -> Iterator[Diagnostic]:
    state = attempt.state
    edits = attempt.edits
    yield from (diagnostic for merge in state.merges.values() for diagnostic in merge.diagnostics)
    for edit in edits.values():
        for pointer in map(pointer_text, edit.blanked):
            message = f"{edit.address} has a secret at {pointer}, where ${{secret.NAME}} cannot be used"
            hint = 'it is written as "" and ignored; set it by hand in each other environment'
            yield warning("secret-withheld", message, hint, Place(edit.file))
    if edits and after.desired.sensitive:  # this finding is allowed like the others, but must not go unseen
        everything = (*after.desired.warnings, *to_diagnostics(_findings(state, after)))
        yield from (diagnostic for diagnostic in everything if diagnostic.code == "sensitive-id")
    for key, resource in after.desired.resources.items():
        if resource.address.root not in edits:
            continue
        old = state.resources.get(key)
        urls = resource.content.webhooks
        new_urls = set(urls).difference(old.content.webhooks if old else ())
        if new_urls and any(url in after.documents[after.defined_in(resource)].text for url in urls):
            message = f"{resource.address} has a webhook URL, and anyone who reads the file can post to it"
            hint = "move it to a variable that `sensitive` lists, and supply that as KBC_VAR_NAME"
            yield warning("webhook-in-file", message, hint, Place(edits[resource.address.root].file))
        if key in state.importing:
            yield from state.pullers[key.kind].apply_settings(resource, state.live[key].content)[1]


def _notes(state: PullState, after: Directory) -> Iterator[tuple[ResourceKey, PullNote]]:
    """Yields the entries for kbc-iac.pulled: one for each pulled resource whose last-applied content is unknown."""
    merged = {key: merge.content for key, merge in state.merges.items() if merge.content}
    imported = {key: state.live[key].content for key in state.importing}
    for key, content in (state.up_to_date | merged | imported).items():
        baseline = state.live[key].baseline
        needs_note = key in after.desired.resources and not (baseline and baseline.content)
        if needs_note and (note := state.pullers[key.kind].note(key, content, after)):
            yield key, note
