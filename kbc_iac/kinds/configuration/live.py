"""Configurations as Keboola has them, with what its other services know about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from kbc_iac.engine.plan.decision import Decision
from kbc_iac.kinds.configuration.record_fields import ConfigEntry, ConfigRecord
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.journal import Action
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.live import Live, LiveResource, Version
from kbc_iac.model.plan import Change, Intent
from kbc_iac.model.storage_ids import BUCKET, TABLE, VAULT, bucket_of
from kbc_iac.model.table_outline import TableOutline

Items: TypeAlias = tuple[JsonObject, ...]  # the triggers, or the notifications, of one configuration


@dataclass(frozen=True)
class LiveConfig(LiveResource[Config]):
    record: ConfigRecord | None = None
    version: Version = field(kw_only=True)


@dataclass(frozen=True)
class Component:
    """A component's JSON Schemas for `parameters`, which are not always valid, and what a new one starts with."""

    schema: JsonObject = field(default_factory=dict)
    row_schema: JsonObject = field(default_factory=dict)
    defaults: JsonObject = field(default_factory=dict)
    row_defaults: JsonObject = field(default_factory=dict)
    flags: tuple[str, ...] = ()

    @property
    def has_schema(self) -> bool:
        return bool(self.schema or self.row_schema)


@dataclass(frozen=True)
class NewComponents:
    """What Keboola says about the components that are in the files but not yet in use in the live project."""

    described: Mapping[str, Component] = field(default_factory=dict)
    missing: frozenset[str] = frozenset()
    catalog: frozenset[str] = frozenset()  # all of the stack's ids; read only if a component is missing
    unread: Mapping[str, str] = field(default_factory=dict)  # an id -> why asking for it failed


@dataclass(frozen=True)
class OtherServices:
    """A project's triggers, notifications, tables and vault keys. A field is None if it was not read."""

    triggers: Mapping[ResourceKey, Items] | None = None
    notifications: Mapping[ResourceKey, Items] | None = field(default=None, repr=False)
    tables: Mapping[str, TableOutline] | None = None
    vault: frozenset[str] | None = None  # the names of the vault's keys
    new_links: frozenset[str] = frozenset()  # the linked buckets whose tables are not known yet
    unread: Mapping[str, str] = field(default_factory=dict)  # a field's name -> why reading it failed


@dataclass(frozen=True)
class LiveConfigs(Live[LiveConfig, ConfigEntry]):
    trash: Mapping[ResourceKey, LiveConfig] = field(default_factory=dict)
    # The Scheduler service's copy of each schedule, by its id. Only the copy starts jobs.
    registrations: Mapping[str, JsonObject] | None = None  # None when it was not read
    components: Mapping[str, Component] = field(default_factory=dict)
    services: OtherServices = field(default_factory=OtherServices)

    def with_declared(self, desired: Desired) -> "LiveConfigs":
        """Adds the tables and vault keys that the files declare. Apply creates them before whatever uses them."""
        if not self.target.is_production:  # a branch writes neither
            return self
        declared = desired.contents()
        tables, vault = self.services.tables, self.services.vault
        linked = {key.id for key in declared if key.kind == BUCKET and declared[key].document()["link"]}
        new_links = frozenset(linked).difference(map(bucket_of, tables or ()))
        if tables is not None:
            tables = {**{key.id: TableOutline() for key in declared if key.kind == TABLE}, **tables}
        if vault is not None:
            vault |= {key.id for key in declared if key.kind == VAULT}
        return replace(self, services=replace(self.services, tables=tables, vault=vault, new_links=new_links))


@dataclass(frozen=True)
class ConfigIntent(Intent[Config]):
    existing: LiveConfig | None  # for a restore, the configuration in the trash
    undoing: ConfigEntry | None = None
    registration: Literal["required", "optional"] | None = None  # whether to update the Scheduler's copy
    unread: frozenset[str] = frozenset()  # the services that the plan could not read, such as "triggers"
    in_place_of: str = ""  # for Keboola's copy of a schedule: the original's id
    # The rest is for a `migrate`.
    replaces: LiveConfig | None = None
    arrives_by: Action = "update"  # what it takes to write the new resource: a create, a restore or an update
    is_replaced_registered: bool = False  # whether the Scheduler has a copy of the schedule that is replaced
    own_subscriptions: Items = field(default=(), repr=False)  # people's, to copy to the new flow
    half: Literal["to", "from"] | None = None  # set once apply has split it


ConfigChange: TypeAlias = Change[ConfigIntent]
ConfigDecision: TypeAlias = Decision[ConfigIntent]
