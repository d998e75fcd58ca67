"""Generates the workflow files from their templates, and checks that a repository's workflows are up to date."""

import json
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from string import Template

from kbc_iac.files.read_files import read_text
from kbc_iac.github.targets import Target, vendored_targets
from kbc_iac.model.diagnostics import Diagnostic, Place, error
from kbc_iac.model.json_values import Json, JsonObject, dig, leaves
from kbc_iac.syntax.read.document import parse_document

PLAN, APPLY, DRIFT = (f".github/workflows/kbc-iac-{name}.yml" for name in ("plan", "apply", "drift"))
ACTION = ".github/actions/kbc-iac/action.yml"
ACTIONLINT = ".github/actionlint.yaml"

_CHECK_JOB = "check"
_LOCAL_ACTION = " # zizmor: ignore[self-repository] actionlint refuses $/"
REWRITE_HINT = "run `kbc-iac init --github --force` to write the workflows again"


class _Template(Template):
    delimiter = "%"  # because workflows use `$` for GitHub's own expressions


def workflow_files(targets: Sequence[Target], branches: Sequence[str]) -> dict[str, str]:
    values = {
        "branches": json.dumps(list(branches)),
        "reading_secrets": _env_lines(_plan_secrets(targets)),
        "jobs": "".join(f"\n\n{_apply_job(*pair).rstrip()}" for pair in _apply_order(targets)),
    }
    return {path: _fill(Path(path).name, **values) for path in (PLAN, APPLY, DRIFT)}


def action_file(source: str | None) -> str:
    """Returns the YAML of the action that installs kbc-iac from a source such as `OWNER/REPOSITORY@COMMIT`."""
    if source is None:
        return _fill("action-without-source.yml")
    return _fill("action.yml", source=source + _LOCAL_ACTION if source.startswith("./") else source)


def actionlint_file() -> str:
    return _fill("actionlint.yaml")


def check_workflows(root: Path, targets: Sequence[Target]) -> Iterator[Diagnostic]:
    """Checks that the workflow files are up to date. Yields an error for a missing job or secret, or a leftover job."""
    jobs = {path: _read_jobs(root, path) for path in (PLAN, APPLY, DRIFT) if (root / path).is_file()}
    for path in (PLAN, DRIFT):
        if path in jobs:
            yield from _missing_secrets(path, "the workflow", jobs[path], _plan_secrets(targets))
    if APPLY not in jobs:
        return
    for target, previous in _apply_order(targets):
        name = _job_id(target)
        needs = dig(jobs[APPLY], name, "needs")
        if previous in (needs if isinstance(needs, list) else [needs]):
            yield from _missing_secrets(APPLY, f"the job {name}", jobs[APPLY][name], _apply_secrets(target))
        else:
            message = f"there is no job {name} that needs {previous}"
            yield error("outdated-workflow", message, REWRITE_HINT, Place(APPLY))
    for name in sorted(jobs[APPLY].keys() - set(map(_job_id, targets))):
        is_generated = name.startswith("apply-") and "kbc-iac github apply" in json.dumps(jobs[APPLY][name])
        if is_generated and name not in map(_job_id, vendored_targets(root)):
            yield error("outdated-workflow", f"the job {name} has no environment", REWRITE_HINT, Place(APPLY))


def _apply_order(targets: Sequence[Target]) -> Iterator[tuple[Target, str]]:
    """Yields each environment with the job that must finish first: the previous environment's apply, or `check`."""
    for _, project_targets in groupby(targets, lambda target: target.directory):
        previous = _CHECK_JOB  # jobs are chained with `needs`, because a matrix has no order
        for target in project_targets:
            yield target, previous
            previous = _job_id(target)


def _job_id(target: Target) -> str:
    return f"apply-{target.name}"


def _plan_secrets(targets: Iterable[Target]) -> list[str]:
    return [name for target in targets for name in (target.read_token, *target.variable_secrets.values())]


def _apply_secrets(target: Target) -> list[str]:
    return [*target.write_tokens, *target.variable_secrets.values(), *target.config_secrets()]


def _apply_job(target: Target, previous: str) -> str:
    secrets = _env_lines(_apply_secrets(target))
    return _fill("apply-job.yml", id=_job_id(target), name=target.name, previous=previous, secrets=secrets)


def _env_line(secret: str) -> str:
    return f"{secret}: ${{{{ secrets.{secret.upper()} }}}}"


def _env_lines(secrets: Iterable[str]) -> str:
    return "".join(f"\n          {_env_line(secret)}" for secret in secrets)


def _fill(template: str, **values: str) -> str:
    text = files("kbc_iac.github").joinpath("templates", template).read_text(encoding="utf-8")
    return _Template(text).substitute(values)


def _read_jobs(root: Path, path: str) -> JsonObject:
    jobs = dig(parse_document(read_text(root / path, path), path).data, "jobs")
    return jobs if isinstance(jobs, dict) else {}


def _missing_secrets(path: str, who: str, definition: Json, secrets: Iterable[str]) -> Iterator[Diagnostic]:
    """Yields an error for each needed secret that a job or workflow does not list under `env:`, and so never gets."""
    passed = {steps[-1] for steps, _ in leaves(definition) if steps[-2:-1] == ("env",)}
    for secret in secrets:
        if secret not in passed:
            hint = f"add `{_env_line(secret)}` beside the other secrets, or {REWRITE_HINT}"
            yield error("outdated-workflow", f"{who} does not pass {secret}", hint, Place(path))
