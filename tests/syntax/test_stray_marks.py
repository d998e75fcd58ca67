"""What Markdown, git or a web page leaves in a file is named, in each kind of file."""

import pytest

from tests.support.files import config
from tests.support.modules import mistakes

TRANSFORMATION = """kind: config
component: keboola.python-transformation-v2
name: T
blocks: [{name: B, codes: [{name: C, file: t.py}]}]
"""
CLEAN = {
    "kbc-iac.toml": 'format = 1\nowner = "test"\ninclude = ["local.toml"]\n',
    "local.toml": "[environments.local]\nsandbox = true\n",
    "m/kbc-iac.module.toml": "format = 1\n",
    "m/raw.yaml": "kind: bucket\nstage: in\n",
    "shop.yaml": "kind: module\nsource: m\n",
    "orders.json": '{"kind": "table",\n"id": "in.c-raw.orders", "columns": ["id"]}\n',
    "f.yaml": "kind: flow\nname: F\nphases: [{key: a, tasks: [{key: t, run: config.t}]}]\n",
    "f.test.yaml": "flow: flow.f\ncases: [{name: It runs, expect: {status: success}}]\n",
    "t.yaml": TRANSFORMATION,
    "t.py": "print(1)\n",
}
PARSED = [file for file in CLEAN if file not in ("f.yaml", "t.yaml", "t.py")]


def with_file(world, file, form):
    world.write(CLEAN)
    (world.directory / file).write_bytes(form.replace("TEXT\n", CLEAN[file]).encode())
    return mistakes(world)


@pytest.mark.parametrize("file", PARSED)
@pytest.mark.parametrize(
    ("form", "code", "line"),
    [
        ("```yaml\nTEXT\n```\n", "markdown-fence", 1),
        ("\ufeff\r\n  ~~~\r\nTEXT\n  ~~~\r\nHope this helps", "markdown-fence", 2),
        ("Here's the file:\n\n```\nTEXT\n```\n\nDone.\n", "markdown-fence", 3),
        ("TEXT\n```\n\n", "markdown-fence", "last"),
        ("TEXT\n```\nHope this helps", "markdown-fence", "last"),
        ("<<<<<<< HEAD\nTEXT\n=======\n>>>>>>> theirs\n", "merge-conflict", 1),
        ("\0TEXT\n", "control-character", 1),
    ],
    ids=ascii,
)
def test_a_mark_is_the_one_mistake_in_its_file(world, file, form, code, line):
    line = CLEAN[file].count("\n") + 1 if line == "last" else line
    assert with_file(world, file, form) == [f"{code} {file}:{line}"]


@pytest.mark.parametrize("file", ["local.toml", "orders.json", "shop.yaml"])
def test_a_no_break_space_is_named(world, file):
    assert with_file(world, file, CLEAN[file].replace(" ", "\xa0", 1))[0].startswith(
        f"no-break-space {file}:"
    )


@pytest.mark.parametrize(
    ("form", "found"),
    [
        ("```python\nTEXT\n```\n", ["markdown-fence t.py:1"]),
        ("Here's the code:\n\n```python\nTEXT\n```\n\nDone.\n", ["markdown-fence t.py:3"]),
        ('The code for "orders":\n```\nTEXT\n```\n', ["markdown-fence t.py:2"]),
        ("TEXT\n```", ["markdown-fence t.py:2"]),
        ("TEXT\n<<<<<<< HEAD\na;\n=======\nb;\n>>>>>>> theirs\n", ["merge-conflict t.py:2"]),
        ('"""As in:\n```\nprint(2)\n```\n"""\nTEXT\n', []),
    ],
)
def test_in_an_included_file_it_is_a_warning(world, form, found):
    assert with_file(world, "t.py", form) == found
    world.run("validate").expect(0)

    world.write({"t.yaml": config("T", parameters={"code": "${file.t.py}"})})
    assert mistakes(world) == found


@pytest.mark.parametrize(
    ("file", "text", "found"),
    [
        ("m/raw.yaml", "kind: bucket\nstage: a: b\ndescription: |\n  ```\n  x\n  ```\n", "unquoted-colon"),
        ("local.toml", '[variables]\nb = x\na = """\n```\nx\n```\n"""\n', "invalid-toml"),
    ],
)
def test_a_fence_inside_a_text_is_not_blamed_for_another_mistake(world, file, text, found):
    assert with_file(world, file, text) == [f"{found} {file}:2"]


@pytest.mark.parametrize(
    ("file", "text"),
    [("a.md", "```\nx\n```\n"), ("a.txt", "Answer as:\n```\nx\n```\n"), ("a.rst", "Title\n~~~~~\n")],
)
def test_a_text_file_may_have_a_fence(world, file, text):
    world.write({"raw.yaml": f"kind: bucket\nstage: in\ndescription: ${{file.{file}}}", file: text})
    assert mistakes(world) == []
