"""Turns decisions into the changes and drift that a reader sees, with secrets masked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from kbc_iac.compare.ignored_paths import with_new_items_whole
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.engine.plan.before_and_after import BeforeAndAfter
from kbc_iac.engine.plan.decision import Decision, OutsideChange
from kbc_iac.engine.plan.names_for_readers import code_files, item_keys, link_targets
from kbc_iac.model.content import Content
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, by_index
from kbc_iac.model.plan import Change, Comparison, Difference, Drift
from kbc_iac.model.refusal import Refusal

_LIFTS_PROTECT = Difference("changed", ("protect",), before=True, after=False)


class Describer:
    def __init__(self, project: BeforeAndAfter, decisions: Iterable[Decision]) -> None:
        self._project = project
        self.masker = _masker(project.desired, decisions)

    def change(self, decision: Decision, refusals: Sequence[Refusal]) -> Change:
        assert decision.action is not None
        project = self._project
        rules = project.rules[decision.key.kind]
        intent, loss = decision.intent, decision.data_loss
        if decision.refusal:
            # In a conflict, an update would delete someone else's work. A pull keeps that, so no guard applies.
            refusals = [decision.refusal] if decision.action == "update" else [decision.refusal, *refusals]
        affected = {str(project.addresses.get(key, key)) for key in rules.affected(decision, project.after)}
        sides = rules.sides_to_show(decision)
        comparison = self._compare(decision, *sides) if decision.changes_resource else Comparison()
        new_values = [(difference.path, difference.after) for difference in comparison.diff_for_people]
        from_files = new_values if comparison.before else [((), comparison.after)]
        return Change(
            **self._resource_fields(decision, sides, comparison, from_files),
            action=decision.action,
            digest=rules.digest(decision),
            refusals=tuple(map(self._masked, dict.fromkeys(refusals))),
            affects=tuple(sorted(affected - {decision.address.root})),
            data_loss=loss and replace(loss, what=self.masker.text(loss.what)),
            replaces=intent.replaces.content.key if intent.replaces else None,
            intent=intent,
        )

    def drift(self, decision: Decision, drift: OutsideChange) -> Drift:
        comparable = partial(self._project.rules[decision.key.kind].comparable, ignore=decision.intent.ignore)
        after = comparable(drift.after) if drift.after else None
        comparison = self.masker.compare(comparable(drift.before), after).plus(drift.extra_diff)
        versions = (replace(version, note=self.masker.text(version.note)) for version in drift.versions)
        from_files = [(difference.path, difference.before) for difference in comparison.diff_for_people]
        return Drift(
            **self._resource_fields(decision, (drift.before, decision.intent.before), comparison, from_files),
            kind="changed" if drift.after else "deleted",
            versions=tuple(versions),
            can_be_overwritten=drift.can_be_overwritten,
        )

    def _resource_fields(
        self,
        decision: Decision,
        sides: tuple[Content | None, Content | None],
        comparison: Comparison,
        from_files: Iterable[tuple[JsonPath, Json]],  # the values in the diff that the files should have
    ) -> JsonObject:
        resource = self._project.desired.resources.get(decision.key)
        masker = self.masker
        contents = list(filter(None, sides))
        if comparison.before or comparison.after:
            targets = (target for side in contents for target in link_targets(side, self._project, masker))
            keys = item_keys(resource, masker) if resource else {}
            comparison = replace(comparison, item_keys=keys, link_targets=tuple(dict.fromkeys(targets)))
        return {
            "address": str(decision.address),
            "component": decision.key.component,
            "id": decision.key.id,
            "name": masker.text(contents[-1].name) if contents else "",
            "comparison": comparison,
            "file": resource.file if resource else None,
            "in_module": _first_difference(resource, comparison) if resource and resource.instance else None,
            "code_files": tuple(code_files(resource, from_files, masker)) if resource else (),
        }

    def _compare(self, decision: Decision, live: Content | None, wanted: Content | None) -> Comparison:
        if live is None or wanted is None:
            return self.masker.compare(*(side.document() if side else None for side in (live, wanted)))
        intent = decision.intent
        comparable = self._project.rules[decision.key.kind].comparable
        before, after = comparable(live, intent.ignore), comparable(wanted, intent.ignore)
        after = with_new_items_whole(after, comparable(wanted), comparable(live))
        comparison = self.masker.compare(before, after, writes=not intent.leaves_drift)
        protect = [_LIFTS_PROTECT] if intent.lifts_protect else []
        return comparison.plus([*decision.extra_diff, *protect])

    def _masked(self, refusal: Refusal) -> Refusal:
        mask = self.masker.text
        return Refusal(refusal.code, mask(refusal.reason), tuple(map(mask, refusal.ways_out)))


def _first_difference(resource: Resource, comparison: Comparison) -> Place:
    path = comparison.diff[0].path if comparison.diff and comparison.before and comparison.after else ()
    return resource.place(by_index(resource.content.document(), path))


def _masker(desired: Desired, decisions: Iterable[Decision]) -> Masker:
    """Builds the object that hides secrets in a plan. All changes share it, as one can reveal a secret of another."""
    masker = Masker(desired.sensitive)
    urls: set[str] = set()
    for decision in decisions:
        if decision.changes_resource or decision.drift:
            intent, drift = decision.intent, decision.drift
            replaced = intent.replaces.content if intent.replaces else None
            states = list(filter(None, (intent.wanted, intent.before, replaced, drift and drift.before)))
            masker.learn(states)
            urls.update(*(state.webhooks for state in states))
    if urls:  # a URL that is not in the files may have come from a sensitive variable that is gone too
        in_files = (resource.content for resource in desired.resources.values() if resource.file)
        masker.hide_webhooks(urls, {url for content in in_files for url in content.webhooks})
    return masker
