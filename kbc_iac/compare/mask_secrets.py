"""Hides secrets and sensitive variables before anything enters a plan, so no renderer has to."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

from kbc_iac.compare.differences import differences
from kbc_iac.model.content import Content
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, leaves, serialized
from kbc_iac.model.plan import Comparison, Difference
from kbc_iac.model.secrets import is_cipher, is_plaintext, map_secrets, map_unusual_secrets, secret_name

SENSITIVE = "(sensitive)"
DISTINCTIVE = 8  # characters; a shorter value turns up inside other text by chance


def sensitive_scalars(sensitive: Mapping[str, Json]) -> dict[str, JsonPath]:
    """Each text that must be hidden, longest first, and where among the variables it is."""
    found = {str(value): path for path, value in leaves(dict(sensitive)) if type(value) in (str, int, float)}
    return {text: found[text] for text in sorted(found, key=len, reverse=True) if text}


class Masker:
    def __init__(self, sensitive: Mapping[str, Json]) -> None:
        self._current = list(sensitive_scalars(sensitive))
        self._texts = self._current  # hidden wherever they occur, longest first
        self._former: set[str] = set()  # serialized values that are hidden where they stand alone
        self._webhooks: dict[str, str] = {}
        self._any_webhook: re.Pattern[str] | None = None

    def learn(self, states: Sequence[Content]) -> None:
        """From now on, also hides what any state of a configuration holds in a sensitive value's place."""
        if self._current:
            for one, other in combinations(states, 2):
                self._learn(differences(one.document(), other.document()))

    def hide_webhooks(self, urls: Iterable[str], shown: Collection[str]) -> None:
        """They are numbered, so that a reader can tell them apart. A URL in `shown` may start with one."""
        self._webhooks = {
            url: f"(webhook {n})" for n, url in enumerate(sorted(set(urls).difference(shown)), 1)
        }
        if self._webhooks:
            longest_first = sorted([*self._webhooks, *shown], key=len, reverse=True)
            self._any_webhook = re.compile("|".join(map(re.escape, longest_first)))

    def text(self, text: str) -> str:
        for hidden in self._texts:
            text = text.replace(hidden, SENSITIVE)
        if self._any_webhook:
            return self._any_webhook.sub(lambda url: self._webhooks.get(url[0], url[0]), text)
        return text

    def diagnostics(self, found: Iterable[Diagnostic]) -> list[Diagnostic]:
        return [replace(one, message=self.text(one.message), hint=self.text(one.hint)) for one in found]

    def compare(
        self,
        before: JsonObject | None,
        after: JsonObject | None,
        *,
        writes: bool = False,
    ) -> Comparison:
        """`writes` says that `after` is going to be written, which encrypts any plaintext that it keeps."""
        labels: dict[str, str] = {}
        before = _without_secrets(before, labels, "(secret in plaintext)")
        plaintext = "(secret, now encrypted)" if writes else "(secret in plaintext)"
        after = _without_secrets(after, labels, plaintext)
        diff = differences(before, after) if before is not None and after is not None else ()
        if self._texts or self._webhooks:
            self._learn(diff)
            diff = tuple(map(self._difference, diff))
            before, after = self._value(before), self._value(after)
        return Comparison(diff, before, after)

    def _learn(self, diff: Sequence[Difference]) -> None:
        """Where a sensitive value replaces another, the other was most likely its earlier value."""
        for old, new in _exchanged(diff):
            for side, other in ((old, new), (new, old)):
                if held := self._held(other) - self._held(side):
                    for value in side:
                        if value not in other:
                            self._hide_former(value, other, held)

    def _hide_former(self, former: Json, successors: list[Json], held: set[str]) -> None:
        """Only the part that stands where the sensitive value does, if the text around it tells."""
        text = str(former)
        for successor, hidden in product(successors, sorted(held)):
            start, found, end = str(successor).partition(hidden)
            if found and text.startswith(start) and text.endswith(end):
                text = text.removeprefix(start).removesuffix(end)
                break
        if isinstance(former, str) and len(text) >= DISTINCTIVE:
            self._texts = sorted(dict.fromkeys([*self._texts, text]), key=len, reverse=True)
        else:
            self._former.add(serialized(former))

    def _held(self, values: list[Json]) -> set[str]:
        return {hidden for hidden in self._current for value in values if hidden in str(value)}

    def _difference(self, difference: Difference) -> Difference:
        return Difference(
            difference.kind,
            tuple(self._value(step) if isinstance(step, str) else step for step in difference.path),
            None if difference.kind == "added" else self._value(difference.before),
            None if difference.kind == "removed" else self._value(difference.after),
        )

    def _value(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self.text(key): self._value(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._value, value))
        if value is None or isinstance(value, bool) or value == "":
            return value
        if serialized(value) in self._former or str(value) in self._texts:
            return SENSITIVE
        return self.text(value) if isinstance(value, str) else value


def _exchanged(diff: Sequence[Difference]) -> Iterator[tuple[list[Json], list[Json]]]:
    """Scalars, and those that took their place: in a changed field, or in an item added beside a removed one."""
    fields: dict[tuple[JsonPath, JsonPath], tuple[list[Json], list[Json]]] = {}
    for one in diff:
        if one.kind == "changed":
            yield [value for _, value in leaves(one.before)], [value for _, value in leaves(one.after)]
        elif one.kind != "reordered":
            is_added = one.kind == "added"
            for path, value in leaves(one.after if is_added else one.before):
                fields.setdefault((one.path[:-1], path), ([], []))[is_added].append(value)
    yield from fields.values()


def _without_secrets(
    document: JsonObject | None, labels: dict[str, str], plaintext_label: str
) -> JsonObject | None:
    """Ciphers are numbered, so that one that moved still shows, and a change reads alike in every environment."""

    def numbered(_: object, value: Json) -> Json:
        return labels.setdefault(value, f"(secret {len(labels) + 1})")

    def label(path: JsonPath, value: Json) -> Json:
        if name := secret_name(value):
            return f"(new secret {name})"
        if is_cipher(value):
            return numbered(path, value)
        return plaintext_label if is_plaintext(value) else value

    masked: JsonObject | None = map_unusual_secrets(map_secrets(document, label), numbered)
    return masked
