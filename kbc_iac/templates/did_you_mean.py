"""Makes "did you mean" hints, but only for the first few errors, since each guess compares every name."""

from collections.abc import Iterable

from kbc_iac.model.diagnostics import did_you_mean

_MAX_GUESSES = 20


class Suggestions:
    def __init__(self) -> None:
        self._guesses: dict[tuple[str, str], str] = {}

    def hint(self, word: str, choices: Iterable[str], otherwise: str) -> str:
        question = (word, otherwise)  # a place that takes other names has other advice
        if question not in self._guesses and len(self._guesses) < _MAX_GUESSES:
            self._guesses[question] = did_you_mean(word, choices)
        return self._guesses.get(question) or otherwise
