"""The samples of what a release stored prove something only while nobody edits them."""

from hashlib import sha256

from tests.promises.pins import released
from tests.support.world import REPOSITORY


def test_the_samples_of_format_1_are_unchanged():
    folder = REPOSITORY / "tests/formats/1"
    today = [
        f"{sha256(file.read_bytes()).hexdigest()}  {file.relative_to(folder).as_posix()}"
        for file in sorted(folder.rglob("*"))
        if file.is_file()
    ]

    assert today == released("format_1.sha256")
