"""Hides secrets and sensitive variables before they enter a plan, so that no output format can leak them."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

from kbc_iac.compare.differences import differences
from kbc_iac.model.code_file import as_texts
from kbc_iac.model.content import Content
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, leaves, serialized
from kbc_iac.model.plan import Comparison, Difference
from kbc_iac.model.secrets import is_cipher, is_plaintext, map_secrets, map_unusual_secrets, secret_name

SENSITIVE = "(sensitive)"
DISTINCTIVE_LENGTH = 8  # a shorter value could turn up inside other text by chance


def sensitive_scalars(sensitive: Mapping[str, Json]) -> dict[str, JsonPath]:
    """Lists the strings and numbers inside sensitive variables, longest first, as {text: path to the value}."""
    paths = {str(value): path for path, value in leaves(dict(sensitive)) if type(value) in (str, int, float)}
    return {text: paths[text] for text in sorted(paths, key=len, reverse=True) if text}


class Masker:
    """Replaces secrets, sensitive values and webhook URLs with labels such as `(sensitive)`."""

    def __init__(self, sensitive: Mapping[str, Json]) -> None:
        self._current = list(sensitive_scalars(sensitive))
        self._texts = self._current  # hidden even inside other text, longest first
        self._former: set[str] = set()  # earlier sensitive values, as JSON; hidden only as whole values
        self._webhooks: dict[str, str] = {}
        self._any_webhook: re.Pattern[str] | None = None

    def learn(self, states: Sequence[Content]) -> None:
        """Finds the previous values of sensitive variables by comparing versions of a resource, and hides them too."""
        if self._current:
            for first, second in combinations(states, 2):
                for diff in _both_diffs(first.document(), second.document()):
                    self._learn(diff)

    def hide_webhooks(self, urls: Iterable[str], shown: Collection[str]) -> None:
        """Registers webhook URLs to mask as `(webhook 1)`, `(webhook 2)` and so on. Those in `shown` stay visible."""
        hidden = sorted(set(urls).difference(shown))
        self._webhooks = {url: f"(webhook {number})" for number, url in enumerate(hidden, 1)}
        if self._webhooks:  # match the shown URLs too, since one may start with a hidden URL
            longest_first = sorted([*self._webhooks, *shown], key=len, reverse=True)
            self._any_webhook = re.compile("|".join(map(re.escape, longest_first)))

    def text(self, text: str) -> str:
        for hidden in self._texts:
            # Snowflake reads a name with no quotes in upper case, and findings show it so.
            text = text.replace(hidden, SENSITIVE).replace(hidden.upper(), SENSITIVE)
        if self._any_webhook:
            return self._any_webhook.sub(lambda url: self._webhooks.get(url[0], url[0]), text)
        return text

    def diagnostics(self, items: Iterable[Diagnostic]) -> list[Diagnostic]:
        return [replace(item, message=self.text(item.message), hint=self.text(item.hint)) for item in items]

    def compare(
        self, before: JsonObject | None, after: JsonObject | None, *, writes: bool = False
    ) -> Comparison:
        """Compares two documents, and returns both and their differences, with every secret and sensitive value hidden.

        `writes` means that apply will write `after`, which encrypts any plaintext secret that is still in it.
        """
        labels: dict[str, str] = {}
        before = _without_secrets(before, labels, "(secret in plaintext)")
        plaintext = "(secret, now encrypted)" if writes else "(secret in plaintext)"
        after = _without_secrets(after, labels, plaintext)
        diff, with_moves = ((), ()) if before is None or after is None else _both_diffs(before, after)
        if not (self._texts or self._webhooks):
            return Comparison(diff, before, after, diff_with_moves=with_moves)
        self._learn(diff)
        self._learn(with_moves)
        shown, shown_moves = (tuple(map(self._mask_difference, each)) for each in (diff, with_moves))
        pairs = zip(shown_moves or shown, with_moves or diff, strict=True)
        hidden = tuple(masked.path for masked, real in pairs if _edited_lines(masked) < _edited_lines(real))
        return Comparison(
            shown, self._mask(before), self._mask(after), masked_edits=hidden, diff_with_moves=shown_moves
        )

    def _learn(self, diff: Sequence[Difference]) -> None:
        """Treats both the old and the new value of a change as sensitive, if either one is known to be."""
        for old, new in _replaced_values(diff):
            for side, other_side in ((old, new), (new, old)):
                if sensitive := self._sensitive_in(other_side) - self._sensitive_in(side):
                    for value in side:
                        if value not in other_side:
                            self._hide_former(value, other_side, sensitive)

    def _hide_former(self, former: Json, replacements: list[Json], sensitive: set[str]) -> None:
        """Marks a previous sensitive value for masking: just `old`, if `db-old-1` became `db-<sensitive>-1`."""
        text = str(former)
        for replacement, hidden in product(replacements, sorted(sensitive)):
            start, separator, end = str(replacement).partition(hidden)
            if separator and text.startswith(start) and text.endswith(end):
                text = text.removeprefix(start).removesuffix(end)
                break
        if isinstance(former, str) and len(text) >= DISTINCTIVE_LENGTH:
            self._texts = sorted(dict.fromkeys([*self._texts, text]), key=len, reverse=True)
        else:
            self._former.add(serialized(former))

    def _sensitive_in(self, values: list[Json]) -> set[str]:
        return {hidden for hidden in self._current for value in values if hidden in str(value)}

    def _mask_difference(self, difference: Difference) -> Difference:
        return Difference(
            difference.kind,
            tuple(self._mask(step) if isinstance(step, str) else step for step in difference.path),
            None if difference.kind == "added" else self._mask(difference.before),
            None if difference.kind == "removed" else self._mask(difference.after),
        )

    def _mask(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self.text(key): self._mask(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._mask, value))
        if value is None or isinstance(value, bool) or value == "":
            return value
        if serialized(value) in self._former or str(value) in self._texts:
            return SENSITIVE
        return self.text(value) if isinstance(value, str) else value


def _both_diffs(
    before: JsonObject, after: JsonObject
) -> tuple[tuple[Difference, ...], tuple[Difference, ...]]:
    """Returns a `Comparison`'s `diff` and `diff_with_moves`. The second is empty if it would be the same."""
    diff = differences(before, after)
    has_indexes = any(isinstance(step, int) for difference in diff for step in difference.path)
    with_moves = differences(before, after, follow_moves=True) if has_indexes else diff
    return diff, () if with_moves == diff else with_moves


def _edited_lines(difference: Difference) -> int:
    """Counts the lines that only one side of a changed script, or text of several lines, has."""
    old, new = ("\n".join(as_texts(side)).split("\n") for side in (difference.before, difference.after))
    is_text = difference.kind == "changed" and (isinstance(difference.after, list) or len(new) > 1)
    return len(set(old) ^ set(new)) if is_text else 0


def _replaced_values(diff: Sequence[Difference]) -> Iterator[tuple[list[Json], list[Json]]]:
    """Yields (old values, new values) for each change in a diff. An item removed and one added count as a change."""
    fields: dict[tuple[JsonPath, JsonPath], tuple[list[Json], list[Json]]] = {}
    for item in diff:
        if item.kind == "changed":
            yield [value for _, value in leaves(item.before)], [value for _, value in leaves(item.after)]
        elif item.kind != "reordered":
            is_added = item.kind == "added"
            for path, value in leaves(item.after if is_added else item.before):
                fields.setdefault((item.path[:-1], path), ([], []))[is_added].append(value)
    yield from fields.values()


def _without_secrets(
    document: JsonObject | None, labels: dict[str, str], plaintext_label: str
) -> JsonObject | None:
    """Replaces a document's secrets with labels. Encrypted values are numbered as they appear: `(secret 1)`.

    The numbers let a moved cipher show as a change, and make a change read the same in every environment.
    """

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
