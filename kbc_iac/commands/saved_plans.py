"""A plan on disk: what was reviewed, and the compiled files that it was made from.

It holds no secret, no live body and no sensitive value. Applying it plans again from those
compiled files, and goes ahead only if every change is still the one that was reviewed.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from kbc_iac.commands.apply_plan import check_target, plan_again
from kbc_iac.commands.connect import connect
from kbc_iac.commands.make_plan import with_running_flows
from kbc_iac.commands.project import Project
from kbc_iac.compare.mask_secrets import sensitive_scalars
from kbc_iac.engine.apply.applier import confirm_unchanged
from kbc_iac.engine.apply.journal import RUNS_KEPT
from kbc_iac.engine.load.parse_files import SAVED_PLAN
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.model.address import Address
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic, InstanceName, KbcIacError, Place, error, fatal
from kbc_iac.model.journal import Run
from kbc_iac.model.json_values import Json, JsonObject, Pointer, dig, digest
from kbc_iac.model.live import Target
from kbc_iac.model.plan import Change, Plan, PlanOptions, ReviewedChange, SavedChange
from kbc_iac.model.pull_notes import PullNote

FORMAT = 1
_NOT_SAVED = ("content", "place", "code_file")  # the content is saved as its document


class SavedPlan(BaseModel):
    environment: str
    target: Target
    options: PlanOptions
    changes: list[SavedChange]
    # The compiled files as JSON text, in pieces. Each sensitive value is replaced by its variable's path.
    compiled: list[str | list[str | int]]
    compiled_digest: str
    last_run: int | None = None  # the newest run in the journal; None in plans from the first release
    checksum: str = Field(default="", exclude=True)

    def desired(self, sensitive: Mapping[str, Json]) -> Desired:
        pieces = (
            piece if isinstance(piece, str) else _in_json(dig(dict(sensitive), *piece))
            for piece in self.compiled
        )
        if digest(text := "".join(pieces)) != self.compiled_digest:
            names = ", ".join(sorted({str(piece[0]) for piece in self.compiled if isinstance(piece, list)}))
            message = f"a sensitive variable ({names}) does not have the value that it had in the plan"
            raise fatal("stale-plan", message, "supply the same value, or plan again")
        compiled = _Compiled.model_validate(json.loads(text))
        resources = {saved.key: saved.resource() for saved in compiled.resources}
        return Desired(
            **{**dict(compiled), "resources": resources, "pulled": dict(compiled.pulled)},
            environment=self.environment,
            sensitive=sensitive,
        )


class _SavedResource(BaseModel, extra="allow"):  # the extra fields are those of the kind's own `Resource`
    address: str
    file: str
    config: JsonObject  # the content's document, and its key
    protect: bool
    ignore: tuple[Pointer, ...]
    allow: frozenset[str]
    instance: InstanceName | None = None

    @property
    def key(self) -> ResourceKey:
        return ResourceKey(*self.config["key"])

    def resource(self) -> Resource:
        kind = KINDS[self.key.kind]
        document = {name: self.config[name] for name in self.config if name != "key"}
        values = {name: value for name, value in self if name in kind.resource_type.__dataclass_fields__}
        values["address"] = Address(self.address)
        values["content"] = kind.content_type.from_document(self.key, document)
        return kind.resource_type(**values, place=lambda _: Place(self.file).for_instance(self.instance))


class _Compiled(BaseModel):
    owner: str
    max_deletes: int
    overwrite_drift: bool
    secret_versions: dict[str, int]
    accepted_ciphers: dict[str, tuple[str, ...]]
    resources: list[_SavedResource]
    pulled: list[tuple[ResourceKey, PullNote]] = []


def saved_text(plan: Plan) -> str:
    text = json.dumps(_compiled(plan.desired))
    saved = SavedPlan(
        environment=plan.environment,
        target=plan.target,
        options=plan.options,
        changes=[SavedChange.model_validate(change, from_attributes=True) for change in plan.changes],
        compiled=_without_sensitive(text, plan.desired.sensitive),
        compiled_digest=digest(text),
        last_run=plan.journal[-1].number if plan.journal else 0,
    )
    content = {"format": FORMAT, "kind": SAVED_PLAN, "digest": plan.digest, **saved.model_dump(mode="json")}
    return json.dumps({**content, "checksum": digest(content)}, indent=1) + "\n"


def save_plan(plan: Plan, path: Path, directory: Path) -> bool:
    """Saves a plan to a file, unless it has errors or blocked changes. Returns whether the plan was saved."""
    is_in_project = path.is_file() and path.resolve().is_relative_to(directory.resolve())
    if is_in_project and path.stat().st_size and _content(path) is None:
        message = f"{path} is a file of the project, and not a saved plan"
        raise fatal("would-overwrite", message, "give --out another name")
    if plan.can_apply:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(saved_text(plan), encoding="utf-8")
    elif path.is_file():  # an earlier plan must not pass for this one
        path.unlink()
    return plan.can_apply


def read_saved(path: Path) -> SavedPlan:
    content = _content(path)
    if content is None:
        raise KbcIacError(_unusable(path, "is not a saved plan, or is damaged"))
    if content.get("format") != FORMAT:
        cause = f"has format {content.get('format')}, and this release reads {FORMAT}"
        raise KbcIacError(_unusable(path, cause))
    if content.get("checksum") == digest({key: value for key, value in content.items() if key != "checksum"}):
        with suppress(ValidationError):
            return SavedPlan.model_validate(content)
    raise KbcIacError(_unusable(path, "was damaged or edited after it was saved"))


@contextmanager
def open_saved_plan(project: Project, saved: SavedPlan) -> Iterator[tuple[Session, Plan]]:
    """Makes a fresh plan from a saved one, and yields it with the session. Raises if their changes differ."""
    desired = saved.desired(project.sensitive)
    with connect(project) as session:
        check_target(saved.target, saved.environment, project, session)
        plan = plan_again(session, desired, saved.options, saved.changes)
        _check_is_unused(saved, plan.journal)
        reviewed = saved.changes if saved.last_run is not None else _with_todays_digests(saved.changes, plan)
        files = {change.key: change.code_files for change in saved.changes}
        changes = confirm_unchanged(reviewed, plan).changes
        changes = tuple(replace(change, code_files=files.get(change.key, ())) for change in changes)
        yield session, with_running_flows(replace(plan, changes=changes, saved_as=saved.checksum), session)


def _check_is_unused(saved: SavedPlan, journal: Sequence[Run]) -> None:
    """Raises if the saved plan may have been applied before. After a rollback, it would otherwise look valid."""
    if used := next((run for run in journal if run.saved_plan == saved.checksum), None):
        cause = f"it was applied at {used.at}, and a saved plan is good for one apply"
    elif saved.last_run is not None and sum(run.number > saved.last_run for run in journal) >= RUNS_KEPT:
        cause = f"{RUNS_KEPT} or more applies have followed it, and it may be one of them"
    else:
        return
    raise fatal("stale-plan", f"the plan is stale: {cause}", "nothing was changed; plan again")


def _with_todays_digests(changes: Sequence[SavedChange], plan: Plan) -> list[ReviewedChange]:
    """Updates the changes in a plan saved by the first release, whose digests ignored `protect` and Python indents."""
    fresh = {change.key: change for change in plan.changes}

    def is_same(saved: SavedChange, change: Change) -> bool:
        only_protects = [difference.path for difference in change.diff] == [("protect",)]
        return change.digest.startswith(f"{saved.digest}+") or (saved.action == "record" and only_protects)

    return [
        fresh[saved.key] if saved.key in fresh and is_same(saved, fresh[saved.key]) else saved
        for saved in changes
    ]


def _content(path: Path) -> JsonObject | None:
    """Returns the file's JSON, or None if it is not a saved plan."""
    with suppress(ValueError, RecursionError):
        content: JsonObject = json.loads(path.read_bytes())
        return content if dig(content, "kind") == SAVED_PLAN else None
    return None


def _compiled(desired: Desired) -> JsonObject:
    resources = [
        {name: value for name, value in vars(resource).items() if name not in _NOT_SAVED}
        | {"config": {"key": key, **resource.content.document()}, "allow": sorted(resource.allow)}
        for key, resource in desired.resources.items()
    ]
    pulled = [(key, note.model_dump(exclude_defaults=True)) for key, note in desired.pulled.items()]
    settings = {name: getattr(desired, name) for name in _Compiled.model_fields}
    return settings | {"resources": resources, "pulled": pulled}


def _without_sensitive(text: str, sensitive: Mapping[str, Json]) -> list[str | list[str | int]]:
    paths = {_in_json(value): path for value, path in sensitive_scalars(sensitive).items()}
    pieces = re.split(f"({'|'.join(map(re.escape, paths))})", text) if paths else [text]
    return [list(paths[piece]) if index % 2 else piece for index, piece in enumerate(pieces)]


def _in_json(value: Json) -> str:
    return json.dumps(str(value))[1:-1]


def _unusable(path: Path, cause: str) -> Diagnostic:
    return error("bad-plan-file", f"{path} {cause}", "save the plan again with `kbc-iac plan --out FILE`")
