import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MADE = re.compile(r'\b(error|fatal|warning|note)(?:(?:_at)?\(|",)\s*"([a-z]+(?:-[a-z]+)+)",')
SOURCES = (
    "kinds/*/check/*",
    "kinds/*/check",
    "kinds/*/plan/*",
    "kinds/*/rules",
    "flows/checks/*",
    "lineage/checks/*",
    "engine/plan/*",
)
ROW = re.compile(r"^\| `([a-z-]+)` \| (\w+)", re.MULTILINE)


def test_the_page_lists_every_code_with_its_level_and_no_other():
    sources = [file for pattern in SOURCES for file in ROOT.glob(f"kbc_iac/{pattern}.py")]
    made = {
        (code, level.replace("fatal", "error"))
        for file in sources
        for level, code in MADE.findall(file.read_text("utf-8"))
    }
    listed = ROW.findall((ROOT / "docs/reference/findings.md").read_text("utf-8"))
    assert sorted(
        found for found in listed if found in made or not found[0].endswith("-not-checked")
    ) == sorted(made)
