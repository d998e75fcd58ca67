"""How an endpoint is declared, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from werkzeug import Request

from kbc_iac.sandbox import stored_tokens as tokens
from kbc_iac.sandbox.errors import access_denied
from kbc_iac.sandbox.projects import Branch, Project
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.request_fields import Fields, body_values, nested
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.stored_configurations import Configs

STORAGE = "/v2/storage"
BRANCH = f"{STORAGE}[/branch/ID]"  # a path that starts so answers with and without a branch
CONFIG = f"{BRANCH}/components/<component>/configs/<config_id>"

_Handler = TypeVar("_Handler", bound=Callable[..., Any])


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    status: int
    takes_branch: bool
    is_public: bool
    handler: Callable[..., Any]


@dataclass
class Routes:
    added: list[Route] = field(default_factory=list)

    def add(
        self, method: str, path: str, status: int = 200, *, public: bool = False
    ) -> Callable[[_Handler], _Handler]:
        """A handler takes a `Call` and the variables of its path, and returns the reply's JSON."""

        def register(handler: _Handler) -> _Handler:
            bare_path = path.replace(BRANCH, STORAGE)
            self.added.append(Route(method, bare_path, status, path.startswith(BRANCH), public, handler))
            return handler

        return register


@dataclass
class Call:
    """One request, inside its transaction."""

    request: Request
    root: Node
    quirks: Quirks
    branch_id: str | None
    token: tokens.Token = field(init=False)
    project: Project = field(init=False)
    branch: Branch = field(init=False)

    def authenticate(self) -> None:
        self.token = tokens.authenticate(self.root, self.request)
        self.project = Project.open(self.root, self.token.project_id)
        self.branch = self.project.branch(self.branch_id or "default")

    @property
    def origin(self) -> str:
        return self.request.host_url.rstrip("/")

    @cached_property
    def configs(self) -> Configs:
        return Configs(self.branch, self.token.signature, self.quirks)

    def body(self, refusal_code: str | None = None) -> Fields:
        return Fields(body_values(self.request), refusal_code)

    def query(self, refusal_code: str | None = None) -> Fields:
        return Fields(nested(self.request.args.items(multi=True)), refusal_code)

    def require_branch_writer(self) -> None:
        self.token.require_writer()
        protected = self.project.is_protected and self.branch.is_default
        if protected and not self.token.can_manage_protected_default_branch:
            raise access_denied()

    def require_user_of_branch(self, branch_id: str) -> None:
        """The rule of the services that go by a user's role. A blank `branch_id` is production."""
        if not self.project.is_protected:
            self.token.require_role("admin", "share", "guest")
        elif branch_id in ("", "default", str(self.project.default_branch_id)):
            self.token.require_role("productionManager")
        else:
            self.token.require_role("developer", "reviewer")

    def configs_of(self, component: str) -> Configs:
        """The branch's configurations, if the token may do what this request does to the component."""
        self.token.require_component(component)
        if self.request.method not in ("GET", "HEAD"):
            self.require_branch_writer()
        return self.configs

    def config(self, component: str, config_id: str) -> Document:
        return self.configs_of(component).live(component, config_id)
