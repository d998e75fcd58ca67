"""Table triggers and notification subscriptions. Both belong to the project, whatever the branch."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.replies import Body, Many, Reply, parsed
from kbc_iac.keboola.storage_api import step
from kbc_iac.keboola.token_rights import Token
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.triggers_and_notifications import channel_of, notification, trigger

_COMPONENT, _CONFIG, _BRANCH = "job.component.id", "job.configuration.id", "branch.id"


class Attached(NamedTuple):
    owner: ResourceKey
    id: str  # Keboola's
    item: JsonObject


class _Table(Reply):
    table_id: str


class _Trigger(Reply):
    id: str
    component: str
    configuration_id: str
    run_with_token_id: str | None = None
    cool_down_period_minutes: int
    tables: Many[_Table] = ()


class _Filter(Reply):
    field: str
    value: Json = None
    operator: str | None = None


class _Subscription(Reply):
    id: str
    event: str
    recipient: Body
    filters: Many[_Filter] = ()
    expires_at: Json = None


class Triggers:
    def __init__(self, http: Http, api: str) -> None:
        self._http = http
        self._url = f"{api}/triggers"
        self._tokens_url = f"{api}/tokens"

    def why_cannot_run_with(self, token: Token) -> str | None:
        """A trigger needs a Storage token that never expires. A programmatic token's id may not name one."""
        if token.expires:
            return "expires"
        if not token.is_programmatic:
            return None
        try:
            reply = self._http.read(
                Request("look up the token", "GET", f"{self._tokens_url}/{step(token.id)}")
            )
        except ApiError as failure:
            if failure.status not in (400, 403, 404):
                raise
            reply = None
        if str(dig(reply, "id")) != token.id:
            return "is not among the project's Storage tokens"
        return "expires" if dig(reply, "expires") else None

    def all(self) -> list[Attached]:
        return self._list({})

    def of(self, owner: ResourceKey) -> list[Attached]:
        """Asks for these alone, so that a limit on the project's whole list could not hide one."""
        listed = self._list({"component": owner.component, "configurationId": owner.id})
        return [found for found in listed if found.owner == owner]

    def _list(self, query: dict[str, str]) -> list[Attached]:
        reply = self._http.read(Request("list the triggers", "GET", self._url, query=query, is_optional=True))
        return [
            Attached(
                ResourceKey(one.component, one.configuration_id),
                one.id,
                trigger(
                    (table.table_id for table in one.tables),
                    one.cool_down_period_minutes,
                    one.run_with_token_id,
                ),
            )
            for one in parsed(list[_Trigger], reply, "the triggers")
        ]

    def create(self, owner: ResourceKey, item: JsonObject, has_landed: Callable[[], bool]) -> None:
        body = {"component": owner.component, "configurationId": owner.id, **_trigger_fields(item)}
        self._http.write(
            Request(f"create a trigger for {owner}", "POST", self._url, body), has_landed, only_once=True
        )

    def update(self, found: Attached, item: JsonObject, has_landed: Callable[[], bool]) -> None:
        url = f"{self._url}/{step(found.id)}"
        self._http.write(
            Request(f"update a trigger of {found.owner}", "PUT", url, _trigger_fields(item)), has_landed
        )

    def delete(self, found: Attached) -> None:
        request = Request(f"delete a trigger of {found.owner}", "DELETE", f"{self._url}/{step(found.id)}")
        self._http.write(request, lambda: all(left.id != found.id for left in self.of(found.owner)))


class Subscriptions:
    def __init__(self, http: Http, url: str, branch_id: str) -> None:
        self._http = http
        self._url = f"{url}/project-subscriptions"
        self._branch_id = branch_id

    def all(self) -> list[Attached]:
        """Those that are about one configuration, in our branch or in all, and do not expire."""
        reply = self._http.read(
            Request("list the notification subscriptions", "GET", self._url, is_optional=True)
        )
        listed = parsed(list[_Subscription], reply, "the subscriptions")
        return [found for one in listed for found in self._attached(one)]

    def of(self, owner: ResourceKey) -> list[Attached]:
        return [found for found in self.all() if found.owner == owner]

    def create(self, owner: ResourceKey, item: JsonObject, has_landed: Callable[[], bool]) -> None:
        scope = {_COMPONENT: owner.component, _CONFIG: owner.id}
        scope |= {} if item.get("every_branch") else {_BRANCH: self._branch_id}
        to = item["to"]
        channel = channel_of(to)
        body = {
            "event": item["event"],
            "recipient": {"channel": channel, "url" if channel == "webhook" else "address": to},
            "filters": [
                *({"field": field, "value": value} for field, value in scope.items()),
                *item.get("filters", ()),
            ],
        }
        request = Request(f"subscribe to {item['event']} of {owner}", "POST", self._url, body)
        self._http.write(request, has_landed, only_once=True)

    def delete(self, found: Attached) -> None:
        request = Request(
            f"remove a subscription to {found.owner}", "DELETE", f"{self._url}/{step(found.id)}"
        )
        self._http.write(request, lambda: all(one.id != found.id for one in self.all()))

    def _attached(self, subscription: _Subscription) -> Iterator[Attached]:
        scope: dict[str, str] = {}
        others = []
        for one in subscription.filters:
            if one.field in (_COMPONENT, _CONFIG, _BRANCH) and one.operator in (None, "=="):
                scope[one.field] = str(one.value)
            else:
                others.append(dict(one))
        is_here = scope.get(_BRANCH, self._branch_id) == self._branch_id
        if is_here and scope.keys() >= {_COMPONENT, _CONFIG} and not subscription.expires_at:
            to = subscription.recipient.get("address") or subscription.recipient.get("url")
            owner = ResourceKey(scope[_COMPONENT], scope[_CONFIG])
            item = notification(subscription.event, str(to), others, every_branch=_BRANCH not in scope)
            yield Attached(owner, subscription.id, item)


def _trigger_fields(item: JsonObject) -> JsonObject:
    fields = {"tableIds": item["tables"], "coolDownPeriodMinutes": item["cooldown_minutes"]}
    if token_id := item.get("token_id"):  # text everywhere else, but a number here
        fields["runWithTokenId"] = int(token_id) if token_id.isdecimal() else token_id
    return fields
