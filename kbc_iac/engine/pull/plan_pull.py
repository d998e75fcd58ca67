"""Runs a pull in memory: select, merge, edit, verify. What fails is set aside, and the rest is tried again."""

from dataclasses import replace

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.kind import Kinds
from kbc_iac.engine.pull.describe_differences import describe_differences
from kbc_iac.engine.pull.edit_files import Attempt
from kbc_iac.engine.pull.finish_pull import Pulled, Start, finish_pull
from kbc_iac.engine.pull.kind_puller import PullOptions
from kbc_iac.engine.pull.make_variables import MadeVariables, make_variables
from kbc_iac.engine.pull.merge_with_live import merge_with_live
from kbc_iac.engine.pull.pull_progress import PullState
from kbc_iac.engine.pull.select_resources import select_resources
from kbc_iac.engine.pull.verify_edits import BadEdit, deleted_but_used, find_bad_edits
from kbc_iac.keboola.session import Session
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, note
from kbc_iac.model.live import LiveProject
from kbc_iac.model.progress import with_progress


def plan_pull(
    kinds: Kinds, directory: Directory, live: LiveProject, session: Session, options: PullOptions
) -> Pulled:
    """Works out the file edits that bring the project up to date with Keboola. Nothing is written."""
    state = _new_state(kinds, directory, live, session, options)
    paired = [line for puller in state.pullers.values() for line in puller.paired]
    variables = _make_variables(state, options) if options.as_variables else MadeVariables()
    start = Start(directory, state.directory, paired, variables)
    if variables.texts:
        state = _new_state(kinds, state.directory.with_texts(variables.texts), live, session, options)
    if options.areas and not live.target.is_production:
        message = "buckets, tables and the vault are not imported from a branch"
        state.problems.append(note("production-only", message, "pull without --branch"))
    select_resources(state, options)
    merge_with_live(state)
    while True:
        attempt = Attempt(state)
        if _write_edits(attempt):
            texts = attempt.all_texts()
            after = state.directory.with_texts(texts)
            if not (bad_edits := find_bad_edits(attempt, after)):
                return finish_pull(start, attempt, after, texts)
            for bad_edit in {bad_edit.address: bad_edit for bad_edit in bad_edits}.values():
                _set_aside(attempt, bad_edit)


def _new_state(
    kinds: Kinds, directory: Directory, live: LiveProject, session: Session, options: PullOptions
) -> PullState:
    pullers = {}
    for name, kind in kinds.items():
        if kind.puller_type and name in live.by_kind:
            pullers[name] = kind.puller_type(kind, directory, live.by_kind[name], session, options)
            directory = pullers[name].directory
    return PullState(directory, pullers, options)


def _make_variables(state: PullState, options: PullOptions) -> MadeVariables:
    # Merging as for an override gives Keboola's values wherever this environment should have them.
    wanted = PullState(state.directory, state.pullers, replace(options, as_override=True))
    select_resources(wanted, options)
    merge_with_live(wanted)
    return make_variables(wanted)


def _write_edits(attempt: Attempt) -> bool:
    """Works out the text of every edit, in memory. Returns False if any edit had to be dropped or tried again."""
    if conflicts := list(deleted_but_used(attempt)):
        attempt.state.refuse(conflicts)
        return False
    is_complete = True
    for edit in with_progress("Converting to files", attempt.edits.values()):
        try:
            attempt.write(edit)
        except KbcIacError as failure:
            if edit.is_new:
                raise
            _leave_to_user(attempt, edit.address, failure.diagnostics[0])
            is_complete = False
    return is_complete


def _set_aside(attempt: Attempt, bad: BadEdit) -> None:
    """Handles an edit that came out wrong: has the next attempt write its imports in a simpler form, or gives up."""
    state = attempt.state
    edit = attempt.edits[bad.address]
    imported = [key for key in attempt.after.by_file[bad.address] if key in state.importing]
    if not_raw_yet := [key for key in imported if key not in state.raw]:
        state.raw.update([bad.key] if bad.key in not_raw_yet else not_raw_yet)
    elif edit.is_new:
        key = imported[0]
        state.importing.remove(key)
        name = state.live[key].content.name
        message = f'{key} ("{name}") was not pulled, since it cannot be written as a file: {bad.reason}'
        state.problems.append(error("cannot-import", message, "it stays in Keboola, and is not managed"))
    else:
        hint = f"make the change by hand, or {state.pullers[edit.key.kind].files_win}"
        _leave_to_user(attempt, bad.address, error("cannot-edit", bad.reason, hint, Place(edit.file)))


def _leave_to_user(attempt: Attempt, address: str, cause: Diagnostic) -> None:
    """Gives up on a resource whose file could not be edited safely, and tells the user what to change by hand."""
    state = attempt.state
    before, after = attempt.before, attempt.after
    if (state.as_override or attempt.edits[address].has_copy) and address not in state.without_variables:
        state.without_variables.add(address)  # one way is left to try
        return
    sensitive = state.directory.desired.sensitive
    reasons = [cause.message]
    for key in filter(after.contents.__contains__, before.by_file[address]):
        prefix = "" if before.addresses[key] == address else f"in {before.addresses[key]}, "
        files, live = before.contents[key].document(), after.contents[key].document()
        reasons += (prefix + text for text in describe_differences(files, live, sensitive))
    message = f"{address} was left as it is: {'; '.join(reasons)}"
    state.refuse([(address, replace(cause, severity="error", code="cannot-edit", message=message))])
