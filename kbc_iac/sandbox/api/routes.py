"""The `@route` decorator, which declares an endpoint, and the `Call` object that each endpoint receives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from werkzeug import Request

from kbc_iac.sandbox.branch_storage import Storage
from kbc_iac.sandbox.errors import access_denied
from kbc_iac.sandbox.projects import Branch, Project
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.request_fields import Fields, body_values, parse_php_form
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.stored_configurations import Configs
from kbc_iac.sandbox.stored_tokens import Token, authenticate

STORAGE = "/v2/storage"
BRANCH = f"{STORAGE}[/branch/ID]"  # a route with this prefix works with or without `/branch/ID`
CONFIG = f"{BRANCH}/components/<component>/configs/<config_id>"

_F = TypeVar("_F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    status: int
    takes_branch: bool
    is_public: bool  # needs no token, unless the path names a branch
    handler: Callable[..., Any]


ROUTES: list[Route] = []


class StartedJob(Document):
    """A Storage job as a reply. Its status is 202, whatever the route says."""


def route(method: str, path: str, status: int = 200, *, public: bool = False) -> Callable[[_F], _F]:
    """Declares an endpoint. The handler takes a `Call` and the path's variables, and returns the reply's JSON."""

    def register(handler: _F) -> _F:
        bare_path = path.replace(BRANCH, STORAGE)
        ROUTES.append(Route(method, bare_path, status, path.startswith(BRANCH), public, handler))
        return handler

    return register


@dataclass
class Call:
    """Everything an endpoint needs for one request: the request, the database, and the token, project and branch."""

    request: Request
    root: Node
    quirks: Quirks
    job_seconds: float
    branch_id: str | None
    token: Token = field(init=False)
    project: Project = field(init=False)

    def authenticate(self) -> None:
        self.token = authenticate(self.root, self.request)
        self.project = Project.open(self.root, self.token.project_id)

    @cached_property
    def branch(self) -> Branch:
        return self.project.branch(self.branch_id or "default")

    @cached_property
    def storage(self) -> Storage:
        return Storage(self.root, self.project, self.branch)

    @property
    def origin(self) -> str:
        return self.request.host_url.rstrip("/")

    @cached_property
    def configs(self) -> Configs:
        return self.configs_in(self.branch)

    def configs_in(self, branch: Branch) -> Configs:
        return Configs(branch, self.token.as_creator, self.quirks)

    @cached_property
    def body_values(self) -> Document:
        return body_values(self.request)

    @cached_property
    def query_values(self) -> Document:
        return parse_php_form(self.request.args.items(multi=True))

    def body(self, error_code: str | None = None) -> Fields:
        return Fields(self.body_values, error_code)

    def query(self, error_code: str | None = None) -> Fields:
        return Fields(self.query_values, error_code)

    def require_branch_writer(self) -> None:
        self.token.require_writer()
        protected = self.project.is_protected and self.branch.is_default
        if protected and not self.token.can_manage_protected_default_branch:
            raise access_denied()

    def require_role_for_branch(self, branch_id: str) -> None:
        """Raises a 403 unless the user's role may write to the branch. An empty `branch_id` means production."""
        if not self.project.is_protected:
            self.token.require_role("admin", "share", "guest")
        elif branch_id in ("", "default", str(self.project.default_branch_id)):
            self.token.require_role("productionManager")
        else:
            self.token.require_role("developer", "reviewer")

    def configs_of(self, component: str) -> Configs:
        """Returns the branch's configurations, after checking the token's right to read or write this component."""
        self.token.require_component(component)
        if self.request.method not in ("GET", "HEAD"):
            self.require_branch_writer()
        return self.configs

    def config(self, component: str, config_id: str) -> Document:
        return self.configs_of(component).require_live(component, config_id)
