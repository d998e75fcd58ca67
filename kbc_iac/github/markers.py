"""Writes and reads the hidden first line that marks a comment or an issue as kbc-iac's own."""

from kbc_iac.model.json_values import JsonObject, dig

BOT = "github-actions[bot]"  # the author of whatever a job's token writes


def marker(kind: str, *words: str) -> str:
    """Builds the hidden first line that marks a comment or issue as kbc-iac's: `<!-- kbc-iac drift prod 1a2b -->`."""
    return f"<!-- kbc-iac {' '.join((kind, *words))} -->\n"


def read_marker(post: JsonObject, kind: str) -> list[str] | None:
    """Reads the words in the hidden first line of a comment or issue. Returns None if kbc-iac did not write it."""
    # Only the first line counts. Users' text never reaches that line, so it cannot forge a marker.
    match (post.get("body") or "").partition("\n")[0].split():
        case ["<!--", "kbc-iac", name, *words, "-->"] if name == kind and dig(post, "user", "login") == BOT:
            return list(words)
    return None
