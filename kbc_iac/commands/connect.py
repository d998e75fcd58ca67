"""Opens a session with an environment's Keboola project, or with its sandbox."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from kbc_iac.commands.project import Project
from kbc_iac.compare.mask_secrets import sensitive_scalars
from kbc_iac.keboola.allowed_hosts import ALLOWED_HOSTS_VARIABLE
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.keboola.session import Access, Session, open_session
from kbc_iac.model.diagnostics import fatal


@contextmanager
def connect(project: Project, connections: Connections | None = None) -> Iterator[Session]:
    with ExitStack() as stack:
        if project.environment.sandbox:
            from kbc_iac.commands.open_sandbox import sandbox_access  # its server is slow to import

            access = stack.enter_context(sandbox_access(project))
        else:
            access = _keboola_access(project, connections)
        workspace = project.workspace
        access = replace(access, branch=workspace.branch, may_create_branch=workspace.create_branch)
        yield stack.enter_context(open_session(access, sensitive_scalars(project.sensitive)))


def _keboola_access(project: Project, connections: Connections | None) -> Access:
    environment, environ = project.environment, project.workspace.environ
    token = environ.get(environment.token_env, "").strip()
    if not token:
        message = f"there is no token for the environment {environment.name}"
        hint = f"set {environment.token_env} to a Storage API token of project {environment.project_id}"
        raise fatal("missing-token", message, hint)
    allowed_hosts = re.findall(r"[^,\s]+", environ.get(ALLOWED_HOSTS_VARIABLE, "").lower())
    user_token = environ.get(environment.user_token_env or "", "").strip()
    return Access(
        str(environment.url),
        str(environment.project_id),
        token,
        allowed_hosts,
        connections=connections,
        user_token=user_token,
        user_token_env=environment.user_token_env,
    )
