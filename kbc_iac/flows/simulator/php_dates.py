"""Formats dates like PHP's `DateTime::format`, which Keboola's DATE function uses. Names are always in English."""

import calendar
import re
from collections.abc import Callable
from datetime import datetime, timedelta

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_SUFFIXES = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


def php_date(pattern: str, moment: datetime) -> str:
    """Formats a date and time by a PHP pattern such as `Y-m-d`. Escaped and unknown characters are copied."""

    def formatted(match: re.Match[str]) -> str:
        return match[1] or (str(_LETTERS[match[0]](moment)) if match[0] in _LETTERS else match[0])

    return re.sub(r"\\(.)|.", formatted, pattern, flags=re.DOTALL)


def _offset_with_colon(moment: datetime) -> str:
    return f"{moment:%z}"[:3] + ":" + f"{moment:%z}"[3:5]


_LETTERS: dict[str, Callable[[datetime], object]] = {
    "d": lambda at: f"{at.day:02}",
    "D": lambda at: _DAYS[at.weekday()][:3],
    "j": lambda at: at.day,
    "l": lambda at: _DAYS[at.weekday()],
    "N": lambda at: at.isoweekday(),
    "S": lambda at: _SUFFIXES.get(at.day, "th"),
    "w": lambda at: at.isoweekday() % 7,
    "z": lambda at: at.timetuple().tm_yday - 1,
    "W": lambda at: f"{at.isocalendar().week:02}",
    "F": lambda at: _MONTHS[at.month - 1],
    "m": lambda at: f"{at.month:02}",
    "M": lambda at: _MONTHS[at.month - 1][:3],
    "n": lambda at: at.month,
    "t": lambda at: calendar.monthrange(at.year, at.month)[1],
    "L": lambda at: int(calendar.isleap(at.year)),
    "o": lambda at: at.isocalendar().year,
    "X": lambda at: f"+{at.year:04}",
    "x": lambda at: f"{at.year:04}",
    "Y": lambda at: f"{at.year:04}",
    "y": lambda at: f"{at.year % 100:02}",
    "a": lambda at: "am" if at.hour < 12 else "pm",
    "A": lambda at: "AM" if at.hour < 12 else "PM",
    # Swatch Internet Time: 1,000 beats a day, in UTC+1.
    "B": lambda at: f"{(int(at.timestamp()) + 3600) % 86400 * 1000 // 86400:03}",
    "g": lambda at: at.hour % 12 or 12,
    "G": lambda at: at.hour,
    "h": lambda at: f"{at.hour % 12 or 12:02}",
    "H": lambda at: f"{at.hour:02}",
    "i": lambda at: f"{at.minute:02}",
    "s": lambda at: f"{at.second:02}",
    "u": lambda at: f"{at.microsecond:06}",
    "v": lambda at: f"{at.microsecond // 1000:03}",
    "e": lambda at: at.tzinfo,
    "I": lambda at: int(bool(at.dst())),
    "O": lambda at: _offset_with_colon(at).replace(":", ""),
    "P": _offset_with_colon,
    "p": lambda at: "Z" if at.tzname() == "UTC" else _offset_with_colon(at),
    "T": lambda at: at.tzname(),
    "Z": lambda at: int((at.utcoffset() or timedelta()).total_seconds()),
    "c": lambda at: php_date(r"Y-m-d\TH:i:sP", at),
    "r": lambda at: php_date("D, d M Y H:i:s O", at),
    "U": lambda at: int(at.timestamp()),
}
