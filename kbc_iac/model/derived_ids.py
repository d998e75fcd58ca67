"""Checks keys, and derives ids from them. Live projects depend on these ids, so the rules never change."""

import hashlib
import re
import unicodedata

KEY_RULE = "a key cannot hold . / \\ $ { } [ ] * or ?, nor start or end with a space"

_KEY = re.compile(r"(?! )[^./\\${}\[\]*?]+(?<! )")
_MAX_LENGTH = 47
_FITS = re.compile(rf"(?!kbc-iac-)[a-z0-9-]{{1,{_MAX_LENGTH}}}")


def is_key(text: str) -> bool:
    """Whether the text is a valid key, such as `orders` in the address `config.orders`."""
    return text.isprintable() and _KEY.fullmatch(text) is not None


def normalize_accents(text: str) -> str:
    """Makes each accented letter one character (NFC), since some disks store it as two."""
    return unicodedata.normalize("NFC", text)


def derived_id(*words: str) -> str:
    """Builds a Keboola id by joining words with hyphens. A long or invalid result is cleaned up and ends in a hash."""
    text = normalize_accents("-".join(words))
    if _FITS.fullmatch(text):
        return text
    suffix = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    slug = re.sub(r"^kbc-iac\b", "kbciac", "-".join(re.findall("[a-z0-9]+", plain)))
    return f"{slug[: _MAX_LENGTH - len(suffix) - 1].rstrip('-')}-{suffix}".lstrip("-")
