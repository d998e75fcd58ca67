"""Opens a session on one branch of one Keboola project, after checking that the token belongs to that project."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import httpx

from kbc_iac.keboola.allowed_hosts import trusted_url
from kbc_iac.keboola.branches import Branches
from kbc_iac.keboola.buckets import Buckets
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.keboola.encryption_and_scheduler import Encryption, Scheduler
from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.job_queue import Queue
from kbc_iac.keboola.replies import Branch, ComponentReply, ConfigReply, Index, parse_reply
from kbc_iac.keboola.storage_api import Storage
from kbc_iac.keboola.tables import Tables
from kbc_iac.keboola.token_rights import Token
from kbc_iac.keboola.triggers_and_notifications import Subscriptions, Triggers
from kbc_iac.keboola.vault import Vault
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.live import Target, Version

_PROGRAMMATIC_PREFIXES = ("kbc_pat_", "kbc_at_")
_SECOND_TOKEN = "the second token"
_PREVIEW_BRANCH_ID = "new"  # the branch id in a preview, whose branch does not exist yet


@dataclass(frozen=True)
class Access:
    """What `open_session` needs in order to connect: the stack, the project, the branch and the tokens."""

    url: str
    project_id: str
    token: str = field(repr=False)
    allowed_hosts: Collection[str] = ()
    transport: httpx.BaseTransport | None = None
    connections: Connections | None = None  # a pool to share with other sessions
    branch: str | None = None  # the name of a development branch; None means production
    may_create_branch: bool = False  # if the branch does not exist, open a preview of it instead of failing
    user_token: str = field(default="", repr=False)  # a second token, for what only a user may do
    user_token_env: str | None = None  # the environment variable that `user_token` is read from


@dataclass(frozen=True)
class Session:
    """An open connection to one branch of one project, with a client for each of Keboola's services."""

    target: Target
    token: Token
    storage: Storage
    http: Http
    api: str  # the Storage API's URL
    services: Mapping[str, str]  # each service's URL, by its id
    allowed_hosts: Collection[str]
    # The next two serve whatever needs a user's token. With no second token, they equal `token` and `http`.
    user_token: Token
    user_http: Http
    role_hint: str  # the hint to show when `user_token` lacks the role that a write needs
    stack_features: Collection[str]
    copy_of: str | None = None  # only in a preview: the id of the production branch, which it reads

    @property
    def is_preview(self) -> bool:
        """Whether this session's branch does not exist yet. Until it does, the session reads production instead."""
        return self.copy_of is not None

    @property
    def readable_branch_id(self) -> str:
        """Returns the id of the branch to read from: the session's own, or production's if that is not yet created."""
        return self.copy_of or self.target.branch_id

    @property
    def branches(self) -> Branches:
        return Branches(self.http, self.api)

    def create_branch(self) -> "Session":
        """Creates this session's branch if it is still missing, and returns a session that can write to it."""
        branches = self.branches
        name = self.target.branch_name
        if not branches.exists(name):
            branches.create(name)
        branch = branches.named(name)
        target = replace(self.target, branch_id=branch.id)
        storage = Storage(self.http, branches.url(branch))
        return replace(self, target=target, storage=storage, copy_of=None)

    @property
    def encryption(self) -> Encryption:
        return Encryption(self.http, self.service_url("encryption"), self.target.project_id)

    @property
    def scheduler(self) -> Scheduler:
        return Scheduler(self.user_http, self.service_url("scheduler"))

    def guarded(self, before_write: Callable[[], None]) -> "Session":
        """Returns a copy of this session that runs a check before each attempt to write. The check may raise."""
        http = self.http.guarded(before_write)
        user_http = self.user_http.guarded(before_write)
        return replace(self, http=http, user_http=user_http, storage=self.storage.with_http(http))

    @property
    def triggers(self) -> Triggers:
        return Triggers(self.user_http, self.api)

    @property
    def subscriptions(self) -> Subscriptions:
        return Subscriptions(self.user_http, self.service_url("notification"), self.target.branch_id)

    @property
    def queue(self) -> Queue:
        return Queue(self.http, self.service_url("queue"), self.target)

    @cached_property  # it remembers the backends that it has read
    def buckets(self) -> Buckets:
        return Buckets(self.http, self.api, self.stack_features)

    @property
    def buckets_as_user(self) -> Buckets:
        """The client to share, link and unlink with."""
        return Buckets(self.user_http, self.api, self.stack_features)

    @property
    def tables(self) -> Tables:
        return Tables(self.http, self.api, self.target.branch_id)

    @property
    def vault(self) -> Vault:
        return Vault(self.http, self.service_url("vault"))

    @property
    def vault_as_user(self) -> Vault:
        """The client to write variables with."""
        return Vault(self.user_http, self.service_url("vault"))

    def service_url(self, name: str) -> str:
        if name not in self.services:
            message = f"{self.target.host} lists no {name} service"
            hint = "ask Keboola's support whether this stack has it"
            raise fatal("service-missing", message, hint)
        return str(trusted_url(self.services[name], self.allowed_hosts)).rstrip("/")


@contextmanager
def open_session(access: Access, hidden: Iterable[str] = ()) -> Iterator[Session]:
    """Connects to a branch of a project, after verifying the tokens. `hidden` lists secrets to keep out of errors."""
    url = trusted_url(access.url, access.allowed_hosts)
    with Connections(access.transport) as own_pool, (access.connections or own_pool).client(url) as client:
        hidden = [access.token, access.user_token, *hidden]
        http = Http(client, _auth_headers(access.token, access.project_id), hidden)
        api = str(url.join("/v2/storage"))
        token, index = _read_token_and_index(http, api, access)
        _check_sees_everything(token)
        user_token, user_http = token, http
        if access.user_token:
            headers = _auth_headers(access.user_token, access.project_id, _SECOND_TOKEN)
            user_http = Http(client, headers, hidden)
            user_token = _verify_token(user_http, api, access.user_token, access.project_id, _SECOND_TOKEN)
        branches = Branches(http, api)
        is_missing = access.branch and access.may_create_branch and not branches.exists(access.branch)
        branch = branches.named(None if is_missing else access.branch)
        host = url.netloc.decode()
        session = Session(
            target=Target(host, token.owner.id, token.owner.name, branch.id, branch.name, branch.is_default),
            token=token,
            storage=Storage(http, branches.url(branch)),
            http=http,
            api=api,
            services={service.id: service.url for service in index.services if service.url},
            allowed_hosts=access.allowed_hosts,
            user_token=user_token,
            user_http=user_http,
            role_hint=_role_hint(user_token, access),
            stack_features=index.features,
        )
        yield _as_preview(session, branch, str(access.branch)) if is_missing else session


def _role_hint(token: Token, access: Access) -> str:
    wanted = f"the token of a user with the role {' or '.join(token.scheduling_roles)}"
    if access.user_token_env is None:
        return f"use {wanted}; to add it as a second token, set `user_token_env`"
    return f"set {access.user_token_env} to {wanted}" + ("" if access.user_token else "; it is empty now")


def _as_preview(session: Session, production: Branch, name: str) -> Session:
    target = replace(session.target, branch_id=_PREVIEW_BRANCH_ID, branch_name=name, is_production=False)
    storage = _PreviewStorage(session.http.guarded(_refuse_write), session.branches.url(production))
    return replace(session, target=target, storage=storage, copy_of=production.id)


def _refuse_write() -> None:
    raise RuntimeError("a write to a branch that does not exist yet would go to production")


class _PreviewStorage(Storage):
    """Imitates a branch that is not yet created: it reads production, but with no trash and everything at version 1."""

    def with_http(self, http: Http) -> Storage:
        return self  # keep the client that refuses to write

    def components(self, *, trashed: bool = False) -> list[ComponentReply]:
        if trashed:
            return []
        return [
            component.model_copy(update={"configurations": tuple(map(_as_copied, component.configurations))})
            for component in super().components()
        ]

    def configs_of(self, component: str, *, trashed: bool = False) -> list[ConfigReply]:
        return [] if trashed else list(map(_as_copied, super().configs_of(component)))

    def config(self, key: ResourceKey) -> ConfigReply | None:
        reply = super().config(key)
        return _as_copied(reply) if reply else None

    def version(self, key: ResourceKey, number: int) -> ConfigReply | None:
        return self.config(key) if number == 1 else None

    def versions_after(self, key: ResourceKey, number: int) -> list[Version]:
        reply = self.config(key) if number < 1 else None
        return [reply.version_info()] if reply else []


def _as_copied(config: ConfigReply) -> ConfigReply:
    return config.model_copy(update={"version": 1})


def _auth_headers(secret: str, project_id: str, label: str = "the token") -> dict[str, str]:
    if not re.fullmatch(r"[!-~]+", secret):
        message = f"{label} contains a space, a line break or another character that no token has"
        raise fatal("bad-token", message, "copy it again")
    if secret.startswith(_PROGRAMMATIC_PREFIXES):
        return {"Authorization": f"Bearer {secret}", "X-KBC-ProjectId": project_id}
    return {"X-StorageApi-Token": secret}


def _read_token_and_index(http: Http, api: str, access: Access) -> tuple[Token, Index]:
    """Verifies the token and reads the stack's list of services, both at the same time."""
    with ThreadPoolExecutor(1) as pool:
        query = {"exclude": "components"}
        request = Request("list Keboola's services", "GET", api, query=query, with_token=False)
        index = pool.submit(http.read, request)
        token = _verify_token(http, api, access.token, access.project_id)
        return token, parse_reply(Index, index.result(), "Keboola's services")


def _verify_token(http: Http, api: str, secret: str, project_id: str, label: str = "the token") -> Token:
    reply = http.read(Request(f"verify {label}", "GET", f"{api}/tokens/verify"))
    token = parse_reply(Token, reply, f"{label}'s rights")
    if token.owner.id != project_id:
        owner = f'project {token.owner.id} ("{token.owner.name}")'
        message = f"{label} belongs to {owner}, but the environment is project {project_id}"
        hint = "use that project's token, or correct project_id in kbc-iac.toml"
        raise fatal("wrong-project", message, hint)
    return token.model_copy(update={"is_programmatic": secret.startswith(_PROGRAMMATIC_PREFIXES)})


def _check_sees_everything(token: Token) -> None:
    if not token.sees_everything:
        message = "the token sees only some components, so what it cannot see would look deleted"
        hint = "use a token with full access, or that of a user with the read-only role"
        raise fatal("limited-token", message, hint)
