import pytest

from kbc_iac.model.diagnostics import Place, error, note, warning
from kbc_iac.render.github_annotations import github_annotations

CASES = {
    "a place and a hint": (
        error("typo", "no such flow", "fix it", Place("flows/a.yaml", 3)),
        "projects/shop/",
        "::error file=projects/shop/flows/a.yaml,line=3,title=typo::no such flow%0Ahint: fix it\n",
    ),
    "the root": (warning("w", "m", place=Place("a.yaml")), ".", "::warning file=a.yaml,title=w::m\n"),
    "no place": (note("n", "m"), "shop", "::notice title=n::m\n"),
    "text that would end the command": (
        error("e", "100%0A\n::add-mask::x ##[error]", place=Place("a,line=9::b%.yaml", 1)),
        "",
        "::error file=a%2Cline=9%3A%3Ab%25.yaml,line=1,title=e::100%250A\\n::add-mask::x ##\\u005berror]\n",
    ),
}


@pytest.mark.parametrize(("found", "directory", "expected"), CASES.values(), ids=CASES)
def test_an_annotation(found, directory, expected):
    assert github_annotations([found], directory) == expected
