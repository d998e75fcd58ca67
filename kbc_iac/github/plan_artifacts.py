"""Passes plans from the `plan` jobs to the `report` job, as JSON files that the workflow uploads as artifacts."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from kbc_iac.model.diagnostics import Diagnostic, error
from kbc_iac.model.plan import ShownChange, ShownPlan


@dataclass(frozen=True)
class PlanResults:
    """The results of the workflow's `plan` jobs: the plans, and the environments that failed or were skipped."""

    plans: list[ShownPlan] = field(default_factory=list)
    failures: dict[str, tuple[Diagnostic, ...]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # target name -> the secret that is not set

    def save(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.json").write_text(json.dumps(_ADAPTER.dump_python(self)), encoding="utf-8")

    @classmethod
    def gather(cls, folder: Path, names: Iterable[str]) -> Self:
        gathered = cls()
        for name in names:
            path = folder / f"{name}.json"
            if path.is_file():
                saved = _ADAPTER.validate_python(json.loads(path.read_bytes()))
            else:
                no_plan = error("no-plan", "its job left no plan", "see its log")
                saved = PlanResults(failures={name: (no_plan,)})
            gathered.plans.extend(saved.plans)
            gathered.failures.update(saved.failures)
            gathered.skipped.update(saved.skipped)
        return gathered


_ADAPTER = TypeAdapter(PlanResults)


def public_plan(plan: ShownPlan, name: str) -> ShownPlan:
    """Strips a plan down to what a comment shows, so that anyone who can read the repository may safely see it."""
    changes = tuple(ShownChange(**_fields_of(ShownChange, change)) for change in plan.changes)
    return replace(ShownPlan(**_fields_of(ShownPlan, plan)), environment=name, changes=changes, unmanaged=())


def _fields_of(kind: type[ShownPlan | ShownChange], value: object) -> dict[str, Any]:
    return {member.name: getattr(value, member.name) for member in fields(kind)}
