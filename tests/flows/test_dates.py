"""The expected texts are what PHP 8.5 prints."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from kbc_iac.flows.simulator.php_dates import php_date

WINTER = datetime(2027, 1, 3, 0, 7, 9, 12345, tzinfo=ZoneInfo("UTC"))
SUMMER = datetime(2028, 7, 22, 13, tzinfo=ZoneInfo("America/St_Johns"))


@pytest.mark.parametrize(
    ("pattern", "in_winter", "in_summer"),
    [
        ("d D j l N S w z W", "03 Sun 3 Sunday 7 rd 0 2 53", "22 Sat 22 Saturday 6 nd 6 203 29"),
        ("F m M n t L", "January 01 Jan 1 31 0", "July 07 Jul 7 31 1"),
        ("o X x Y y", "2026 +2027 2027 2027 27", "2028 +2028 2028 2028 28"),
        (
            "a A B g G h H i s u v",
            "am AM 046 12 0 12 00 07 09 012345 012",
            "pm PM 687 1 13 01 13 00 00 000000 000",
        ),
        ("e I O P p T Z", "UTC 0 +0000 +00:00 Z UTC 0", "America/St_Johns 1 -0230 -02:30 -02:30 NDT -9000"),
        ("c U", "2027-01-03T00:07:09+00:00 1798934829", "2028-07-22T13:00:00-02:30 1847892600"),
        ("r", "Sun, 03 Jan 2027 00:07:09 +0000", "Sat, 22 Jul 2028 13:00:00 -0230"),
        (r"\Y\\Y q ž", r"Y\2027 q ž", r"Y\2028 q ž"),
    ],
)
def test_every_letter(pattern, in_winter, in_summer):
    assert (php_date(pattern, WINTER), php_date(pattern, SUMMER)) == (in_winter, in_summer)
