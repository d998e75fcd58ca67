"""Why apply will not make a change."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Refusal:
    code: str  # for programs to match on, so that the words are free to change
    reason: str  # whole sentences: "It is protected."
    ways_out: tuple[str, ...]  # alternatives, each to follow an "or": "pass --overwrite-drift to ..."

    def __str__(self) -> str:
        ways_out = ", or ".join(self.ways_out)
        return f"{self.reason} {ways_out[:1].upper()}{ways_out[1:]}."
