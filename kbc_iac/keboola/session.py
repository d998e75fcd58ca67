"""Opens one branch of one project, once the token is known to fit it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import httpx

from kbc_iac.keboola.attachments import Subscriptions, Triggers
from kbc_iac.keboola.branches import Branches
from kbc_iac.keboola.connections import Connections
from kbc_iac.keboola.hosts import trusted_url
from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.queue import Queue
from kbc_iac.keboola.replies import Index, Table, VaultVariable, parsed
from kbc_iac.keboola.services import Encryption, Scheduler
from kbc_iac.keboola.storage import Storage, step
from kbc_iac.keboola.token import Token
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.live import Target

_PROGRAMMATIC = ("kbc_pat_", "kbc_at_")


@dataclass(frozen=True)
class Access:
    url: str
    project_id: str
    token: str = field(repr=False)
    allowed_hosts: Collection[str] = ()
    transport: httpx.BaseTransport | None = None
    connections: Connections | None = None  # to share with other sessions
    branch: str | None = None  # a development branch
    may_create_branch: bool = False


@dataclass(frozen=True)
class Session:
    target: Target
    token: Token
    storage: Storage
    http: Http
    api: str  # the Storage API's URL
    services: Mapping[str, str]
    allowed_hosts: Collection[str]

    @property
    def encryption(self) -> Encryption:
        return Encryption(self.http, self.service_url("encryption"), self.target.project_id)

    @property
    def scheduler(self) -> Scheduler:
        return Scheduler(self.http, self.service_url("scheduler"))

    def guarded(self, before_write: Callable[[], None]) -> "Session":
        """See `Http.guarded`."""
        http = self.http.guarded(before_write)
        return replace(self, http=http, storage=self.storage.through(http))

    @property
    def triggers(self) -> Triggers:
        return Triggers(self.http, self.api)

    @property
    def subscriptions(self) -> Subscriptions:
        return Subscriptions(self.http, self.service_url("notification"), self.target.branch_id)

    @property
    def queue(self) -> Queue:
        return Queue(self.http, self.service_url("queue"), self.target)

    def table_ids(self) -> frozenset[str]:
        """Production's, which a job in a branch reads too."""
        reply = self.http.read(Request("list the tables", "GET", f"{self.api}/tables", is_optional=True))
        return frozenset(table.id for table in parsed(list[Table], reply, "the tables"))

    def vault_keys(self) -> frozenset[str]:
        url = f"{self.service_url('vault')}/variables/scoped/branch/{step(self.target.branch_id)}"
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
        http = Http(client, _credentials(access), [access.token, *hidden])
        api = str(url.join("/v2/storage"))
        token, index = _introductions(http, api)
        _check(token, access)
        branches = Branches(http, api)
        if access.branch and access.may_create_branch and not branches.exists(access.branch):
            branches.create(access.branch)
        branch = branches.named(access.branch)
        yield Session(
            Target(
                url.netloc.decode(),
                token.owner.id,
                token.owner.name,
                branch.id,
                branch.name,
                branch.is_default,
            ),
            token,
            Storage(http, f"{api}/branch/{step(branch.id)}"),
            http,
            api,
            {service.id: service.url for service in index.services if service.url},
            access.allowed_hosts,
        )


def _credentials(access: Access) -> dict[str, str]:
    if not re.fullmatch(r"[!-~]+", access.token):
        message = "the token holds a space, a line break or another character that no token has"
        raise KbcIacError(error("bad-token", message, "copy it again"))
    if access.token.startswith(_PROGRAMMATIC):
        return {"Authorization": f"Bearer {access.token}", "X-KBC-ProjectId": access.project_id}
    return {"X-StorageApi-Token": access.token}


def _introductions(http: Http, api: str) -> tuple[Token, Index]:
    with ThreadPoolExecutor(1) as pool:
        discovery = Request(
            "list Keboola's services", "GET", api, query={"exclude": "components"}, with_token=False
        )
        index = pool.submit(http.read, discovery)
        token = http.read(Request("verify the token", "GET", f"{api}/tokens/verify"))
        return parsed(Token, token, "the token's rights"), parsed(Index, index.result(), "Keboola's services")


def _check(token: Token, access: Access) -> None:
    if token.owner.id != access.project_id:
        raise KbcIacError(
            error(
                "wrong-project",
                f'the token belongs to project {token.owner.id} ("{token.owner.name}"), '
                f"but the environment is project {access.project_id}",
                "use that project's token, or correct project_id in kbc-iac.toml",
            )
        )
    if not token.sees_everything:
        raise KbcIacError(
            error(
                "limited-token",
                "the token sees only some components, so what it cannot see would look deleted",
                "use a token with full access, or that of a user with the read-only role",
            )
        )
