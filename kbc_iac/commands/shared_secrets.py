"""Warns before one value of a secret is written to several projects."""

from collections.abc import Iterator, Sequence

from kbc_iac.commands.project import Workspace, project_key
from kbc_iac.engine.apply.applier import to_encrypt
from kbc_iac.engine.apply.encrypt_secrets import secret_users, secret_variables
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.plan import Plan
from kbc_iac.syntax.printable_text import short_list


def warn_of_shared_secrets(workspace: Workspace, plans: Sequence[Plan]) -> Iterator[Diagnostic]:
    """Warns of each `KBC_SECRET_NAME` whose one value the plans would write to several projects."""
    takers: dict[str, list[Plan]] = {}
    for plan in plans:
        for name in secret_users(to_encrypt(KINDS, plan)):
            if not workspace.environ.get(secret_variables(plan.environment, name)[0]):
                takers.setdefault(name, []).append(plan)
    for name, taking in sorted(takers.items()):
        projects = {project_key(workspace, plan.environment, plan.target) for plan in taking}
        if len(projects) > 1:
            names = [plan.environment for plan in taking]
            own, shared = secret_variables(names[0], name)
            message = f"the one value of {shared} goes to {len(projects):,} projects: {short_list(names)}"
            yield warning("shared-secret", message, f"if each has its own, set {own} and so on")
