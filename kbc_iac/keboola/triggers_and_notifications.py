"""The clients for table triggers and notification subscriptions. Both belong to the project, not to a branch."""

from typing import NamedTuple

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import HasLanded, Http, Request, quote_id
from kbc_iac.keboola.replies import Body, Many, Reply
from kbc_iac.keboola.token_rights import Token
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.triggers_and_notifications import channel_of, notification, trigger

_COMPONENT = "job.component.id"
_CONFIG = "job.configuration.id"
_BRANCH = "branch.id"


class TriggerOrSubscription(NamedTuple):
    """A trigger or a notification subscription that exists in Keboola."""

    owner: ResourceKey  # the configuration that it starts or reports on
    id: str  # assigned by Keboola
    item: JsonObject  # its settings, in the form that plans compare


class _Table(Reply):
    table_id: str


class _Trigger(Reply):
    id: str
    component: str
    configuration_id: str
    run_with_token_id: str | None = None
    cool_down_period_minutes: int
    tables: Many[_Table] = ()

    def as_live(self) -> TriggerOrSubscription:
        table_ids = (table.table_id for table in self.tables)
        item = trigger(table_ids, self.cool_down_period_minutes, self.run_with_token_id)
        return TriggerOrSubscription(ResourceKey(self.component, self.configuration_id), self.id, item)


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
        """Returns the reason why a trigger cannot use this token, such as "expires", or None if it can."""
        if token.expires:
            return "expires"
        if not token.is_programmatic:
            return None
        # A trigger needs a Storage token, and the id of a programmatic token may not belong to one.
        reply = self._token(token.id)
        if str(dig(reply, "id")) != token.id:
            return "is not among the project's Storage tokens"
        return "expires" if dig(reply, "expires") else None

    def why_cannot_start(self, component: str, token_id: str) -> str | None:
        """Returns why a trigger's token could not start a component. It is None too if we may not see the token."""
        reply = self._token(token_id)
        if dig(reply, "expires") or dig(reply, "isDisabled"):
            return "expires or is disabled"
        allowed = dig(reply, "componentAccess")
        is_limited = allowed and not dig(reply, "canManageBuckets") and component not in allowed
        return f"has no access to {component}" if is_limited else None

    def _token(self, token_id: str) -> Json:
        request = Request("look up the token", "GET", f"{self._tokens_url}/{quote_id(token_id)}")
        try:
            return self._http.read(request)
        except ApiError as failure:
            if failure.status not in (400, 403, 404):
                raise
            return None

    def all(self) -> list[TriggerOrSubscription]:
        return self._list({})

    def of(self, owner: ResourceKey) -> list[TriggerOrSubscription]:
        """Lists the triggers of one configuration. It asks for just those, as the full list might be cut short."""
        listed = self._list({"component": owner.component, "configurationId": owner.id})
        return [live for live in listed if live.owner == owner]

    def _list(self, query: dict[str, str]) -> list[TriggerOrSubscription]:
        replies = self._http.read_list(_Trigger, "the triggers", self._url, query, optional=True)
        return [reply.as_live() for reply in replies]

    def create(self, owner: ResourceKey, item: JsonObject, has_landed: HasLanded) -> None:
        body = {"component": owner.component, "configurationId": owner.id, **_trigger_fields(item)}
        request = Request(f"create a trigger for {owner}", "POST", self._url, body)
        self._http.write(request, has_landed, only_once=True)

    def update(
        self, live: TriggerOrSubscription, owner: ResourceKey, item: JsonObject, has_landed: HasLanded
    ) -> None:
        url = f"{self._url}/{quote_id(live.id)}"
        body = _trigger_fields(item)
        if owner != live.owner:  # a migration, which keeps the configuration's id
            body["component"] = owner.component
        self._http.write(Request(f"update a trigger of {live.owner}", "PUT", url, body), has_landed)

    def delete(self, live: TriggerOrSubscription) -> None:
        request = Request(f"delete a trigger of {live.owner}", "DELETE", f"{self._url}/{quote_id(live.id)}")
        self._http.write(request, lambda: all(left.id != live.id for left in self.of(live.owner)))


class Subscriptions:
    def __init__(self, http: Http, url: str, branch_id: str) -> None:
        self._http = http
        self._url = f"{url}/project-subscriptions"
        self._branch_id = branch_id

    def all(self) -> list[TriggerOrSubscription]:
        """Lists the subscriptions to single configurations. Skips those that expire or are for another branch."""
        what = "the notification subscriptions"
        replies = self._http.read_list(_Subscription, what, self._url, optional=True)
        return [live for reply in replies if (live := self._as_live(reply))]

    def of(self, owner: ResourceKey) -> list[TriggerOrSubscription]:
        return [live for live in self.all() if live.owner == owner]

    def create(self, owner: ResourceKey, item: JsonObject, has_landed: HasLanded) -> None:
        scope = {_COMPONENT: owner.component, _CONFIG: owner.id}
        if not item.get("every_branch"):
            scope[_BRANCH] = self._branch_id
        scope_filters = [{"field": field, "value": value} for field, value in scope.items()]
        to = item["to"]
        channel = channel_of(to)
        body = {
            "event": item["event"],
            "recipient": {"channel": channel, "url" if channel == "webhook" else "address": to},
            "filters": [*scope_filters, *item.get("filters", ())],
        }
        request = Request(f"subscribe to {item['event']} of {owner}", "POST", self._url, body)
        self._http.write(request, has_landed, only_once=True)

    def delete(self, live: TriggerOrSubscription) -> None:
        url = f"{self._url}/{quote_id(live.id)}"
        request = Request(f"remove a subscription to {live.owner}", "DELETE", url)
        self._http.write(request, lambda: all(left.id != live.id for left in self.all()))

    def _as_live(self, subscription: _Subscription) -> TriggerOrSubscription | None:
        scope: dict[str, str] = {}
        other_filters = []
        for condition in subscription.filters:
            if condition.field in (_COMPONENT, _CONFIG, _BRANCH) and condition.operator in (None, "=="):
                scope[condition.field] = str(condition.value)
            else:
                other_filters.append(dict(condition))
        is_for_this_branch = scope.get(_BRANCH, self._branch_id) == self._branch_id
        if subscription.expires_at or not is_for_this_branch or not scope.keys() >= {_COMPONENT, _CONFIG}:
            return None
        to = subscription.recipient.get("address") or subscription.recipient.get("url")
        item = notification(subscription.event, str(to), other_filters, every_branch=_BRANCH not in scope)
        return TriggerOrSubscription(ResourceKey(scope[_COMPONENT], scope[_CONFIG]), subscription.id, item)


def _trigger_fields(item: JsonObject) -> JsonObject:
    fields = {"tableIds": item["tables"], "coolDownPeriodMinutes": item["cooldown_minutes"]}
    if token_id := item.get("token_id"):  # Keboola wants a number here, though a token's id is text elsewhere
        fields["runWithTokenId"] = int(token_id) if token_id.isdecimal() else token_id
    return fields
