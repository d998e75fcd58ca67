"""The output that the manual shows is real.

After rewording a message, run these tests with KBC_IAC_REWRITE_DOCS=1. They then write the new output into the
pages and redraw the README's picture. Read the diff, since the text around an example may need to change too.
"""

import os
import runpy

import pytest

from tests.docs.console_examples import refreshed, with_real_output
from tests.support.world import REPOSITORY

PAGES = [page for page in sorted(REPOSITORY.glob("docs/**/*.md")) if "```console" in page.read_text("utf-8")]


def assert_up_to_date(file, text):
    if os.environ.get("KBC_IAC_REWRITE_DOCS"):
        file.write_text(text, encoding="utf-8")
    assert file.read_text("utf-8") == text, "to accept the new output, run again with KBC_IAC_REWRITE_DOCS=1"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_of_a_page_print_what_it_shows(page, tmp_path):
    assert_up_to_date(page, with_real_output(page.read_text("utf-8"), tmp_path))


def test_the_readme_has_a_picture_of_the_real_plan():
    script = runpy.run_path(str(REPOSITORY / "docs/images/draw_plan.py"))

    assert_up_to_date(script["PICTURE"], script["draw"]())


@pytest.mark.parametrize(
    ("shown", "real", "expected"),
    [
        ("a ... e", "a b c d e", "a ... e"),
        ("a b", "a b c", "a b c"),
        ("a ... e", "a b c d E", "a ... E"),
        ("a ... d e", "A b c d e f", "A ... d e f"),
        ("a ... b", "a b", "a b"),
        (f"Digest: {'1' * 16}", f"Digest: {'2' * 16}", f"Digest: {'1' * 16}"),
    ],
)
def test_output_that_is_out_of_date_is_replaced_and_stays_short(shown, real, expected):
    assert refreshed(shown.split(), real.split()) == expected.split()


def test_a_command_that_fails_is_not_written_into_the_page(tmp_path):
    with pytest.raises(AssertionError, match="no-settings"):
        with_real_output("```console\n$ kbc-iac plan\n```\n", tmp_path)
