"""Draws the README's picture from a real plan of projects/shop on the sandbox.

Run it as `.venv/bin/python docs/images/draw_plan.py`. The picture names only fonts that the reader has
already, because GitHub lets an image fetch nothing.
"""

import os
import shutil
import subprocess
import sys
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.segment import Segment
from rich.text import Text

PICTURE = Path(__file__).resolve().with_name("plan.svg")
REPOSITORY = PICTURE.parents[2]
COMMAND = "plan"

MAX_COLUMNS = 112
FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', monospace"
FONT_SIZE, COLUMN_WIDTH, LINE_HEIGHT, MARGIN = 13, 7.9, 18, 20
BACKGROUND, TEXT, DIM_TEXT = "#161b22", "#e6edf3", "#8b949e"
COLOURS = {1: "#ff7b72", 2: "#56d364", 3: "#e3b341", 4: "#79c0ff", 5: "#d2a8ff", 6: "#56d4dd"}  # by ANSI code


def draw() -> str:
    text = Text.from_ansi(f"\x1b[2m$\x1b[0m \x1b[1mkbc-iac {COMMAND}\x1b[0m\n{_coloured_plan().rstrip()}")
    lines = text.wrap(Console(), MAX_COLUMNS)  # findings are long, and a terminal would wrap them too
    width = round(max(map(len, lines)) * COLUMN_WIDTH) + 2 * MARGIN
    height = len(lines) * LINE_HEIGHT + 2 * MARGIN
    rows = "".join(
        f'<text x="{MARGIN}" y="{MARGIN + FONT_SIZE + number * LINE_HEIGHT}" xml:space="preserve">'
        f"{''.join(map(_span, line.render(Console())))}</text>\n"
        for number, line in enumerate(lines)
        if line
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="{FONT_SIZE}" fill="{TEXT}">\n'
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>\n{rows}</svg>\n'
    )


def _coloured_plan() -> str:
    with TemporaryDirectory() as folder:
        shop = Path(folder, "shop")
        shutil.copytree(REPOSITORY / "projects/shop", shop, ignore=shutil.ignore_patterns(".*"))
        _run("apply --auto-approve", shop)
        sql = shop / "transformations/revenue.sql"
        sql.write_text(sql.read_text("utf-8").replace('AS "orders"', 'AS "order_count"'), "utf-8")
        return _run(COMMAND, shop)


def _run(command: str, folder: Path) -> str:
    environ = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(REPOSITORY),
        "FORCE_COLOR": "1",
        "KBC_SECRET_DB_PASSWORD": "demo",
        "KBC_SECRET_REPORTS_PASSWORD": "demo",
    }
    line = [sys.executable, "-m", "kbc_iac", *command.split()]
    return subprocess.run(line, cwd=folder, env=environ, capture_output=True, text=True, check=True).stdout


def _span(segment: Segment) -> str:
    text, style = escape(segment.text, quote=False), segment.style
    if not style:
        return text
    colour = COLOURS.get(style.color.number, TEXT) if style.color else DIM_TEXT if style.dim else TEXT
    weight = ' font-weight="bold"' if style.bold else ""
    return f'<tspan fill="{colour}"{weight}>{text}</tspan>'


if __name__ == "__main__":
    PICTURE.write_text(draw(), encoding="utf-8")
