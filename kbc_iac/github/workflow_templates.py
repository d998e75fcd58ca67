"""Generates the workflow files from their templates."""

import json
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from kbc_iac.github.targets import Target
from kbc_iac.github.workflow_jobs import (
    MATRIX_TARGET,
    ApplyJob,
    Secret,
    apply_jobs,
    preview_secrets,
    reading_secrets,
)

PLAN, APPLY, DRIFT, PREVIEW = (
    f".github/workflows/kbc-iac-{name}.yml" for name in ("plan", "apply", "drift", "preview")
)
ACTION = ".github/actions/kbc-iac/action.yml"
ACTIONLINT = ".github/actionlint.yaml"

# Each apply step gets these, and not the whole workflow: to an action, an INPUT_ variable is one of its own inputs.
_APPLY_INPUTS = ("approve", "only", "rotate-secrets", "allow-deletes", "overwrite-drift")
_ALLOW_LOCAL_ACTION = " # zizmor: ignore[self-repository] actionlint refuses $/"
REWRITE_HINT = "run `kbc-iac init --github --force` to write the workflows again"


class _Template(Template):
    delimiter = "%"  # because workflows use `$` for GitHub's own expressions


def workflow_files(
    targets: Sequence[Target], branches: Sequence[str], previewed: Sequence[Target] = ()
) -> dict[str, str]:
    has_waves = any(target.has_waves for target in targets)
    values = {
        "branches": json.dumps(list(branches)),
        "reading_secrets": _secret_lines(reading_secrets(targets)),
        "hotfix_secrets": _secret_lines(reading_secrets(targets), "inputs.hotfix"),
        "step": "wave of environments" if has_waves else "environment",
        "jobs": "".join(f"\n\n{_apply_job(job).rstrip()}" for job in apply_jobs(targets)),
        "names": json.dumps([target.name for target in previewed]),
        "secrets": _secret_lines(preview_secrets(previewed)),
    }
    paths = [PLAN, APPLY, DRIFT, PREVIEW] if previewed else [PLAN, APPLY, DRIFT]
    return {path: _fill(Path(path).name, **values) for path in paths}


def action_file(source: str | None) -> str:
    """Returns the YAML of the action that installs kbc-iac from a source such as `OWNER/REPOSITORY@COMMIT`."""
    if source is None:
        return _fill("action-without-source.yml")
    return _fill("action.yml", source=source + _ALLOW_LOCAL_ACTION if source.startswith("./") else source)


def actionlint_file() -> str:
    return _fill("actionlint.yaml")


def _apply_job(job: ApplyJob) -> str:
    inputs = (f"INPUT_{name.upper().replace('-', '_')}: ${{{{ inputs.{name} }}}}" for name in _APPLY_INPUTS)
    values = {
        "id": job.id,
        "previous": job.previous,
        "inputs": _env_lines(inputs),
        "secrets": _secret_lines(job.secrets),
    }
    if job.is_wave:
        return _fill("wave-job.yml", names=json.dumps(job.names), **values)
    return _fill("apply-job.yml", name=job.names[0], **values)


def _secret_lines(secrets: Iterable[Secret], target: str = MATRIX_TARGET) -> str:
    return _env_lines(secret.line(target) for secret in secrets)


def _env_lines(lines: Iterable[str]) -> str:
    """Indents the lines to follow the last one under a step's `env:`."""
    return "".join(f"\n          {line}" for line in lines)


def _fill(template: str, **values: str) -> str:
    text = files("kbc_iac.github").joinpath("templates", template).read_text(encoding="utf-8")
    return _Template(text).substitute(values)
