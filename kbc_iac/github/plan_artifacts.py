"""Carries each plan from its job in the matrix to the one that writes the comment."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from kbc_iac.model.diagnostics import Diagnostic, error
from kbc_iac.model.plan import ShownChange, ShownPlan


@dataclass(frozen=True)
class Results:
    """Environments go by their names in the workflows."""

    plans: list[ShownPlan] = field(default_factory=list)
    failures: dict[str, tuple[Diagnostic, ...]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # to the secret that is not set

    def save(self, folder: Path, name: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.json").write_text(json.dumps(_ADAPTER.dump_python(self)), encoding="utf-8")

    @classmethod
    def gather(cls, folder: Path, names: Iterable[str]) -> Self:
        gathered = cls()
        for name in names:
            path = folder / f"{name}.json"
            if path.is_file():
                found = _ADAPTER.validate_python(json.loads(path.read_bytes()))
            else:
                found = Results(failures={name: (error("no-plan", "its job left no plan", "see its log"),)})
            gathered.plans.extend(found.plans)
            gathered.failures.update(found.failures)
            gathered.skipped.update(found.skipped)
        return gathered


_ADAPTER = TypeAdapter(Results)


def shown(plan: ShownPlan, name: str) -> ShownPlan:
    """Only what a comment can show: whoever can read the repository can download an artifact."""
    changes = tuple(ShownChange(**_fields_of(ShownChange, change)) for change in plan.changes)
    return replace(ShownPlan(**_fields_of(ShownPlan, plan)), environment=name, changes=changes, unmanaged=())


def _fields_of(kind: type[ShownPlan | ShownChange], value: object) -> dict[str, Any]:
    return {each.name: getattr(value, each.name) for each in fields(kind)}
