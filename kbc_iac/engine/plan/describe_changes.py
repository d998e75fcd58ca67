"""Turns decisions into what a reader sees: changes and drift, masked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from kbc_iac.compare.ignored_paths import with_new_items_whole
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.engine.plan.decide import Decision
from kbc_iac.kinds.configuration.links import Link, links
from kbc_iac.kinds.configuration.normal_form import comparable, fingerprint, indentation, same
from kbc_iac.model.component_ids import SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired, Resource, file_address
from kbc_iac.model.json_values import Json, digest
from kbc_iac.model.plan import BOOKKEEPING, Change, Comparison, Difference, Drift, Intent
from kbc_iac.model.secrets import secret_name

_REGISTERS = Difference("changed", ("registered",), before=False, after=True)
_LIFTS_PROTECT = Difference("changed", ("protect",), before=True, after=False)
_UNREGISTERED = Difference("changed", ("registered",), before=True, after=False)


class Describer:
    def __init__(
        self,
        desired: Desired,
        after: Mapping[ResourceKey, Config],
        addresses: Mapping[ResourceKey, str],
        masker: Masker,
    ) -> None:
        self._desired = desired
        self._after = after
        self._addresses = addresses
        self._masker = masker

    def change(self, decision: Decision, refusals: Sequence[str]) -> Change:
        assert decision.action is not None
        intent = decision.intent
        # What a conflicting update would delete is the other side's work, which a pull keeps.
        is_conflict = decision.blocked and decision.action == "update"
        reasons = dict.fromkeys(filter(None, [decision.blocked, *(() if is_conflict else refusals)]))
        return Change(
            address=decision.address,
            action=decision.action,
            component=decision.key.component,
            id=decision.key.id,
            name=self._name(intent),
            comparison=Comparison() if decision.action in BOOKKEEPING else self._comparison(decision),
            digest=_digest(decision, self._desired.resources.get(decision.key)),
            intent=intent,
            blocked=self._masker.text(" ".join(reasons)) or None,
            affects=self._affected(decision),
            file=self._file(decision.key),
        )

    def drift(self, decision: Decision) -> Drift | None:
        found, ignore = decision.intent.found, decision.intent.ignore
        if found is None:
            return None
        resource = self._desired.resources.get(decision.key)
        versions = found.outside_versions
        if decision.deleted_outside:
            comparison, versions = (
                self._masker.compare(comparable(found.content, ignore), None, resource),
                (found.version,),
            )
        elif decision.changed_outside_from:
            outside = found.overwritten or found.content
            sides = comparable(decision.changed_outside_from, ignore), comparable(outside, ignore)
            comparison = self._masker.compare(*sides, resource)
        elif decision.lost_registration:
            document = comparable(found.content, ignore)
            comparison = replace(self._masker.compare(document, document, resource), diff=(_UNREGISTERED,))
        else:
            return None
        return Drift(
            address=decision.address,
            kind="deleted" if decision.deleted_outside else "changed",
            component=decision.key.component,
            id=decision.key.id,
            name=self._masker.text(found.content.name),
            comparison=comparison,
            versions=tuple(replace(version, note=self._masker.text(version.note)) for version in versions),
            file=self._file(decision.key),
        )

    def _comparison(self, decision: Decision) -> Comparison:
        intent, resource = decision.intent, self._desired.resources.get(decision.key)
        if intent.found is None or intent.wanted is None:
            before, after = (side.document() if side else None for side in (intent.before, intent.wanted))
            return self._masker.compare(before, after, resource)
        before = comparable(intent.found.content, intent.ignore)
        after = with_new_items_whole(
            comparable(intent.wanted, intent.ignore),
            comparable(intent.wanted),
            comparable(intent.found.content),
        )
        comparison = self._masker.compare(before, after, resource, writes=not intent.leaves_drift)
        diff = list(comparison.diff)
        if intent.registration == "required" and same(
            before.get("configuration"), after.get("configuration")
        ):
            diff.append(_REGISTERS)
        if intent.lifts_protect:
            diff.append(_LIFTS_PROTECT)
        return replace(comparison, diff=tuple(diff))

    def _name(self, intent: Intent) -> str:
        config = intent.wanted or intent.before
        return self._masker.text(config.name) if config else ""

    def _file(self, key: ResourceKey) -> str | None:
        resource = self._desired.resources.get(key)
        return resource.file if resource else None

    def _affected(self, decision: Decision) -> tuple[str, ...]:
        """Editing shared code or variables changes their users, with no new version to show for it."""
        found, wanted = decision.intent.found, decision.intent.wanted
        if decision.action != "update" or decision.key.component not in (SHARED_CODE, VARIABLES):
            return ()
        assert found is not None
        assert wanted is not None
        old, new = comparable(found.content), comparable(wanted)
        old_rows = {row["id"]: row["configuration"] for row in old["rows"]}
        changed: set[str | None] = {
            row["id"] for row in new["rows"] if not same(row["configuration"], old_rows.get(row["id"]))
        }
        if not same(old["configuration"], new["configuration"]):
            changed.add(None)
        users = {
            self._addresses.get(key, str(key))
            for key, link in self._links
            if link.target == decision.key and link.row in changed
        }
        return tuple(sorted(users - {file_address(decision.address)}))

    @cached_property
    def _links(self) -> list[tuple[ResourceKey, Link]]:
        return [(key, link) for key, config in self._after.items() for link in links(config, self._after)]


def _digest(decision: Decision, resource: Resource | None) -> str:
    """Pins both sides, so that a reviewed change is never applied to something else."""
    intent = decision.intent

    def side(config: Config | None) -> Json:
        return config and [
            fingerprint(config, intent.ignore),
            config.folder,
            config.triggers,
            config.notifications,
        ]

    unwritten = set(map(secret_name, intent.wanted.secrets.values())) if intent.wanted else set()
    content = digest(
        [
            decision.action,
            decision.key,
            side(intent.before),
            side(intent.wanted),
            sorted({(use.name, use.version) for use in intent.secrets if use.name in unwritten}),
            intent.registration == "required",
            # Where nothing is live yet, the file's own value is written, though it is ignored from then on.
            *([fingerprint(resource.content, ())] if resource and resource.ignore else ()),
        ]
    )
    # What no fingerprint holds comes after a `+`, so that every other change keeps its released digest.
    indents = [indentation(side, intent.ignore) if side else [] for side in (intent.before, intent.wanted)]
    if intent.lifts_protect or (intent.wanted and indents[0] != indents[1]):
        return f"{content}+{digest([intent.lifts_protect, indents])}"
    return content
