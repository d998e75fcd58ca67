"""Generates timestamps and ids in the formats that Keboola uses."""

import secrets
import time
from datetime import UTC, datetime, timedelta

_BASE32_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_FORMAT = "%Y-%m-%dT%H:%M:%S%z"


def timestamp(seconds_ahead: int = 0) -> str:
    return (datetime.now(UTC) + timedelta(seconds=seconds_ahead)).strftime(_FORMAT)


def timestamp_after(earlier: str) -> str:
    """Returns the time now, or the second after `earlier` if that is later."""
    return max(datetime.now(UTC), datetime.fromisoformat(earlier) + timedelta(seconds=1)).strftime(_FORMAT)


def ulid() -> str:
    number = time.time_ns() // 1_000_000 << 80 | secrets.randbits(80)
    return "".join(_BASE32_DIGITS[number >> shift & 31] for shift in range(125, -1, -5))
