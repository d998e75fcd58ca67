"""Builds the view that `lineage` prints, with sensitive values masked. It needs no token."""

from collections.abc import Sequence
from dataclasses import replace

from kbc_iac.commands.project import Project
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.lineage_report.build_view import build_view
from kbc_iac.lineage_report.find_subject import find_subject
from kbc_iac.lineage_report.project_nodes import ProjectNodes
from kbc_iac.lineage_report.view import Lineage, Subject
from kbc_iac.model.diagnostics import KbcIacError


def trace_lineage(projects: Sequence[Project], subject: str | None) -> Lineage:
    masker = _masker(projects)
    nodes = [ProjectNodes(project.environment, project.desired, masker) for project in projects]
    lineage = build_view(nodes)
    if subject is None:
        return lineage
    try:
        return replace(lineage, subject=Subject(masker.text(subject), find_subject(subject, nodes)))
    except KbcIacError as failure:
        raise KbcIacError(*masker.diagnostics(failure.diagnostics)) from None


def _masker(projects: Sequence[Project]) -> Masker:
    """Hides each environment's values in all of them, since a link carries names across."""
    return Masker({project.environment.name: dict(project.desired.sensitive) for project in projects})
