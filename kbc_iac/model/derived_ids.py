"""Keys, and the ids that derive from them. Live projects depend on these ids, so the rules never change."""

import hashlib
import re
import unicodedata

KEY_RULE = "a key cannot hold . / \\ $ { } [ ] * or ?, nor start or end with a space"

_KEY = re.compile(r"(?! )[^./\\${}\[\]*?]+(?<! )")
_MAX_LENGTH = 47
_FITS = re.compile(rf"(?!kbc-iac-)[a-z0-9-]{{1,{_MAX_LENGTH}}}")


def is_key(text: str) -> bool:
    """Whether the text can be one step of an address."""
    return text.isprintable() and _KEY.fullmatch(text) is not None


def normalize_accents(text: str) -> str:
    """Some disks store an accented letter as two characters, and some as one."""
    return unicodedata.normalize("NFC", text)


def derived_id(*words: str) -> str:
    """The words joined by hyphens. Where that does not fit, what is left of them, and a hash."""
    text = normalize_accents("-".join(words))
    if _FITS.fullmatch(text):
        return text
    suffix = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    slug = re.sub(r"^kbc-iac\b", "kbciac", "-".join(re.findall("[a-z0-9]+", plain)))
    return f"{slug[: _MAX_LENGTH - len(suffix) - 1].rstrip('-')}-{suffix}".lstrip("-")
