"""From an environment to an open session."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from kbc_iac.commands.project import Project
from kbc_iac.compare.mask_secrets import sensitive_scalars
from kbc_iac.keboola.allowed_hosts import ALLOWED_HOSTS_VARIABLE
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.keboola.session import Access, Session, open_session
from kbc_iac.model.diagnostics import KbcIacError, error


@contextmanager
def connect(project: Project, connections: Connections | None = None) -> Iterator[Session]:
    with ExitStack() as stack:
        if project.environment.sandbox:
            from kbc_iac.commands.open_sandbox import sandbox_access  # its server is slow to import

            access = stack.enter_context(sandbox_access(project))
        else:
            access = replace(_access(project), connections=connections)
        workspace = project.workspace
        access = replace(access, branch=workspace.branch, may_create_branch=workspace.create_branch)
        yield stack.enter_context(open_session(access, sensitive_scalars(project.sensitive)))


def _access(project: Project) -> Access:
    environment, environ = project.environment, project.workspace.environ
    token = environ.get(environment.token_env, "").strip()
    if not token:
        raise KbcIacError(
            error(
                "missing-token",
                f"there is no token for the environment {environment.name}",
                f"set {environment.token_env} to a Storage API token of project {environment.project_id}",
            )
        )
    allowed_hosts = re.findall(r"[^,\s]+", environ.get(ALLOWED_HOSTS_VARIABLE, "").lower())
    user_token = environ.get(environment.user_token_env or "", "").strip()
    return Access(
        str(environment.url),
        str(environment.project_id),
        token,
        allowed_hosts,
        user_token=user_token,
        user_token_env=environment.user_token_env,
    )
