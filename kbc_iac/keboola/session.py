"""Opens one branch of one project, once the token is known to fit it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import httpx

from kbc_iac.keboola.allowed_hosts import trusted_url
from kbc_iac.keboola.branches import Branches
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.keboola.encryption_and_scheduler import Encryption, Scheduler
from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.job_queue import Queue
from kbc_iac.keboola.replies import Branch, ComponentReply, ConfigReply, Index, Table, VaultVariable, parsed
from kbc_iac.keboola.storage_api import Storage, step
from kbc_iac.keboola.token_rights import Token
from kbc_iac.keboola.triggers_and_notifications import Subscriptions, Triggers
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.live import Target, Version

_PROGRAMMATIC = ("kbc_pat_", "kbc_at_")
_SECOND = "the second token"
_NOT_CREATED = "new"  # in place of a branch's id


@dataclass(frozen=True)
class Access:
    url: str
    project_id: str
    token: str = field(repr=False)
    allowed_hosts: Collection[str] = ()
    transport: httpx.BaseTransport | None = None
    connections: Connections | None = None  # to share with other sessions
    branch: str | None = None  # a development branch
    may_create_branch: bool = False  # if it is missing, the session previews it
    user_token: str = field(default="", repr=False)  # a second one, for schedules, triggers and notifications
    user_token_env: str | None = None  # the variable that should hold it


@dataclass(frozen=True)
class Session:
    target: Target
    token: Token
    storage: Storage
    http: Http
    api: str  # the Storage API's URL
    services: Mapping[str, str]
    allowed_hosts: Collection[str]
    # For schedules, triggers and notifications. Without a second token, they are `token` and `http`.
    user_token: Token
    user_http: Http
    role_hint: str  # for when the role of `user_token` is refused
    copy_of: str | None = (
        None  # while its branch does not exist: the id of production, which it reads instead
    )

    @property
    def is_preview(self) -> bool:
        """Whether it shows what a new branch would hold. Nothing can be written until `create_branch`."""
        return self.copy_of is not None

    @property
    def readable_branch_id(self) -> str:
        """For a URL. Keboola does not know the id that a preview has in its target."""
        return self.copy_of or self.target.branch_id

    def create_branch(self) -> "Session":
        """The session in that branch, which somebody else may have created meanwhile."""
        branches, name = Branches(self.http, self.api), self.target.branch_name
        if not branches.exists(name):
            branches.create(name)
        branch = branches.named(name)
        target = replace(self.target, branch_id=branch.id)
        return replace(
            self, target=target, storage=Storage(self.http, _url_of(branch, self.api)), copy_of=None
        )

    @property
    def encryption(self) -> Encryption:
        return Encryption(self.http, self.service_url("encryption"), self.target.project_id)

    @property
    def scheduler(self) -> Scheduler:
        return Scheduler(self.user_http, self.service_url("scheduler"))

    def guarded(self, before_write: Callable[[], None]) -> "Session":
        """See `Http.guarded`."""
        http = self.http.guarded(before_write)
        user_http = self.user_http.guarded(before_write)
        return replace(self, http=http, user_http=user_http, storage=self.storage.through(http))

    @property
    def triggers(self) -> Triggers:
        return Triggers(self.user_http, self.api)

    @property
    def subscriptions(self) -> Subscriptions:
        return Subscriptions(self.user_http, self.service_url("notification"), self.target.branch_id)

    @property
    def queue(self) -> Queue:
        return Queue(self.http, self.service_url("queue"), self.target)

    def table_ids(self) -> frozenset[str]:
        """Production's, which a job in a branch reads too."""
        reply = self.http.read(Request("list the tables", "GET", f"{self.api}/tables", is_optional=True))
        return frozenset(table.id for table in parsed(list[Table], reply, "the tables"))

    def vault_keys(self) -> frozenset[str]:
        url = f"{self.service_url('vault')}/variables/scoped/branch/{step(self.readable_branch_id)}"
        reply = self.http.read(Request("list the vault's keys", "GET", url, is_optional=True))
        return frozenset(variable.key for variable in parsed(list[VaultVariable], reply, "the vault's keys"))

    def service_url(self, name: str) -> str:
        if name not in self.services:
            message = f"{self.target.host} lists no {name} service"
            raise KbcIacError(
                error("service-missing", message, "ask Keboola's support whether this stack has it")
            )
        return str(trusted_url(self.services[name], self.allowed_hosts)).rstrip("/")


@contextmanager
def open_session(access: Access, hidden: Iterable[str] = ()) -> Iterator[Session]:
    """`hidden` is text, besides the token, that no error may repeat."""
    url = trusted_url(access.url, access.allowed_hosts)
    with (
        Connections(access.transport) as own,
        (access.connections or own).client(url) as client,
    ):
        hidden = [access.token, access.user_token, *hidden]
        http = Http(client, _credentials(access.token, access.project_id), hidden)
        api = str(url.join("/v2/storage"))
        token, index = _introductions(http, api, access)
        _check_sees_everything(token)
        user_token, user_http = token, http
        if access.user_token:
            user_http = Http(client, _credentials(access.user_token, access.project_id, _SECOND), hidden)
            user_token = _verified(user_http, api, access.user_token, access.project_id, _SECOND)
        branches = Branches(http, api)
        is_missing = access.branch and access.may_create_branch and not branches.exists(access.branch)
        branch = branches.named(None if is_missing else access.branch)
        session = Session(
            Target(
                url.netloc.decode(),
                token.owner.id,
                token.owner.name,
                branch.id,
                branch.name,
                branch.is_default,
            ),
            token,
            Storage(http, _url_of(branch, api)),
            http,
            api,
            {service.id: service.url for service in index.services if service.url},
            access.allowed_hosts,
            user_token,
            user_http,
            _role_hint(user_token, access),
        )
        yield _preview(session, branch, str(access.branch)) if is_missing else session


def _role_hint(token: Token, access: Access) -> str:
    wanted = f"the token of a user with the role {' or '.join(token.scheduling_roles)}"
    if access.user_token_env is None:
        return f"use {wanted}; to add it as a second token, set `user_token_env`"
    return f"set {access.user_token_env} to {wanted}" + ("" if access.user_token else "; it is empty now")


def _preview(session: Session, production: Branch, name: str) -> Session:
    target = replace(session.target, branch_id=_NOT_CREATED, branch_name=name, is_production=False)
    storage = _PreviewStorage(session.http.guarded(_refuse_write), _url_of(production, session.api))
    return replace(session, target=target, storage=storage, copy_of=production.id)


def _refuse_write() -> None:
    raise RuntimeError("a write to a branch that does not exist yet would go to production")


class _PreviewStorage(Storage):
    """Production as a new branch would copy it, which is without the trash, and with all at version 1."""

    def through(self, http: Http) -> Storage:
        return self  # so that it goes on refusing to write

    def components(self, *, trashed: bool = False) -> list[ComponentReply]:
        return [
            component.model_copy(update={"configurations": tuple(map(_as_copied, component.configurations))})
            for component in ([] if trashed else super().components())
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
        return [reply.stamp()] if reply else []


def _as_copied(config: ConfigReply) -> ConfigReply:
    return config.model_copy(update={"version": 1})


def _url_of(branch: Branch, api: str) -> str:
    return f"{api}/branch/{step(branch.id)}"


def _credentials(secret: str, project_id: str, called: str = "the token") -> dict[str, str]:
    if not re.fullmatch(r"[!-~]+", secret):
        message = f"{called} holds a space, a line break or another character that no token has"
        raise KbcIacError(error("bad-token", message, "copy it again"))
    if secret.startswith(_PROGRAMMATIC):
        return {"Authorization": f"Bearer {secret}", "X-KBC-ProjectId": project_id}
    return {"X-StorageApi-Token": secret}


def _introductions(http: Http, api: str, access: Access) -> tuple[Token, Index]:
    with ThreadPoolExecutor(1) as pool:
        discovery = Request(
            "list Keboola's services", "GET", api, query={"exclude": "components"}, with_token=False
        )
        index = pool.submit(http.read, discovery)
        token = _verified(http, api, access.token, access.project_id)
        return token, parsed(Index, index.result(), "Keboola's services")


def _verified(http: Http, api: str, secret: str, project_id: str, called: str = "the token") -> Token:
    reply = http.read(Request(f"verify {called}", "GET", f"{api}/tokens/verify"))
    token = parsed(Token, reply, f"{called}'s rights")
    if token.owner.id != project_id:
        raise KbcIacError(
            error(
                "wrong-project",
                f'{called} belongs to project {token.owner.id} ("{token.owner.name}"), '
                f"but the environment is project {project_id}",
                "use that project's token, or correct project_id in kbc-iac.toml",
            )
        )
    return token.model_copy(update={"is_programmatic": secret.startswith(_PROGRAMMATIC)})


def _check_sees_everything(token: Token) -> None:
    if not token.sees_everything:
        raise KbcIacError(
            error(
                "limited-token",
                "the token sees only some components, so what it cannot see would look deleted",
                "use a token with full access, or that of a user with the read-only role",
            )
        )
