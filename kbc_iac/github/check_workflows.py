"""Reads a repository's workflows, and checks that they are up to date. They may have been edited by hand."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from kbc_iac.files.read_files import read_text
from kbc_iac.github.targets import Target, vendored_targets
from kbc_iac.github.workflow_jobs import (
    MATRIX_TARGET,
    ApplyJob,
    Secret,
    apply_jobs,
    preview_secrets,
    reading_secrets,
)
from kbc_iac.github.workflow_templates import APPLY, DRIFT, PLAN, PREVIEW, REWRITE_HINT
from kbc_iac.model.diagnostics import Diagnostic, Place, error
from kbc_iac.model.json_values import Json, JsonObject, dig, leaves
from kbc_iac.syntax.printable_text import short_list
from kbc_iac.syntax.read.document import parse_document


def check_workflows(root: Path, targets: Sequence[Target]) -> Iterator[Diagnostic]:
    """Yields an error for a missing job or secret, a leftover job, or a wave with the wrong environments."""
    for path in (PLAN, DRIFT):
        if (root / path).is_file():
            yield from _missing_secrets(
                path, "the workflow", _read_jobs(root, path), reading_secrets(targets)
            )
    if (root / APPLY).is_file():
        yield from _check_apply(root, targets)
    if names := previewed_names(root):
        yield from unknown_previews(names, targets)
        job, previewed = _read_jobs(root, PREVIEW)["preview"], [one for one in targets if one.name in names]
        yield from _wrong_secrets(PREVIEW, "the workflow", job, preview_secrets(previewed))


def previewed_names(root: Path) -> list[str]:
    """Lists the environments that pull requests are previewed in. The workflow is the only record of that."""
    return _matrix(_read_jobs(root, PREVIEW).get("preview")) if (root / PREVIEW).is_file() else []


def unknown_previews(names: Iterable[str], targets: Iterable[Target]) -> Iterator[Diagnostic]:
    hint = "choose another with `kbc-iac init --github --force --preview --env NAME`, or delete this file"
    for name in sorted(set(names).difference(target.name for target in targets)):
        message = f"pull requests are previewed in {name}, and there is no such environment"
        yield error("outdated-workflow", message, hint, Place(PREVIEW))


def _check_apply(root: Path, targets: Sequence[Target]) -> Iterator[Diagnostic]:
    """Checks each job that the settings call for, and then looks for jobs of ours that they no longer do."""
    written, wanted = _read_jobs(root, APPLY), {job.id: job for job in apply_jobs(targets)}
    for job in wanted.values():
        yield from _check_job(job, written.get(job.id))
    leftovers = [
        name
        for name in sorted(written.keys() - wanted.keys())
        if name.startswith(("apply-", "wave-")) and "kbc-iac github apply" in json.dumps(written[name])
    ]
    if now_in_waves := [name for name in leftovers if name in _own_jobs(targets)]:
        yield _outdated(APPLY, f"the settings have waves, which take the place of {short_list(now_in_waves)}")
    for name in leftovers:
        if name.startswith("wave-"):
            yield _outdated(APPLY, f"the job {name} has no wave")
        elif name not in now_in_waves and name not in _own_jobs(vendored_targets(root)):
            yield _outdated(APPLY, f"the job {name} has no environment")


def _own_jobs(targets: Iterable[Target]) -> set[str]:
    return {target.own_job for target in targets}


def _check_job(job: ApplyJob, written: Json) -> Iterator[Diagnostic]:
    needs, who = dig(written, "needs"), f"the job {job.id}"
    if job.previous not in (needs if isinstance(needs, list) else [needs]):
        yield _outdated(APPLY, f"there is no job {job.id} that needs {job.previous}")
    elif not job.is_wave:
        yield from _missing_secrets(APPLY, who, written, job.secrets)
    elif set(listed := _matrix(written)) != set(job.names):
        if missing := [name for name in job.names if name not in listed]:
            yield _outdated(APPLY, f"{who} lacks {short_list(missing)}, which the settings put in that wave")
        if extra := [name for name in listed if name not in job.names]:
            yield _outdated(
                APPLY, f"{who} has {short_list(extra)}, which the settings do not put in that wave"
            )
    else:
        yield from _wrong_secrets(APPLY, who, written, job.secrets)


def _missing_secrets(
    path: str, who: str, definition: Json, secrets: Iterable[Secret]
) -> Iterator[Diagnostic]:
    """Yields an error for each needed secret that a job or workflow does not list under `env:`, and so never gets."""
    passed = _env(definition)
    for secret in secrets:
        if secret.name not in passed:
            hint = f"add `{secret.line()}` beside the other secrets, or {REWRITE_HINT}"
            yield _outdated(path, f"{who} does not pass {secret.name}", hint)


def _wrong_secrets(path: str, who: str, job: Json, secrets: Sequence[Secret]) -> Iterator[Diagnostic]:
    """For a matrix job, also yields an error for each secret that goes to other environments than need it."""
    yield from _missing_secrets(path, who, job, secrets)
    passed, everyone = _env(job), set(_matrix(job))
    for secret in (secret for secret in secrets if secret.name in passed):
        value = passed[secret.name]
        quoted = re.findall(r"""["']([\w-]+)["']""", value)  # as in `matrix.target == 'prod' && ...`
        receivers = everyone.intersection(quoted) if MATRIX_TARGET in value else everyone
        if receivers != set(secret.only_for or everyone):
            message = f"{who} does not pass {secret.name} to just the environments that use it"
            yield _outdated(path, message, f"write it as `{secret.line()}`, or {REWRITE_HINT}")


def _outdated(path: str, message: str, hint: str = REWRITE_HINT) -> Diagnostic:
    return error("outdated-workflow", message, hint, Place(path))


def _env(definition: Json) -> dict[str, str]:
    return {str(steps[-1]): str(value) for steps, value in leaves(definition) if steps[-2:-1] == ("env",)}


def _matrix(job: Json) -> list[str]:
    names = dig(job, "strategy", "matrix", "target")
    return list(map(str, names)) if isinstance(names, list) else []


def _read_jobs(root: Path, path: str) -> JsonObject:
    jobs = dig(parse_document(read_text(root / path, path), path).data, "jobs")
    return jobs if isinstance(jobs, dict) else {}
