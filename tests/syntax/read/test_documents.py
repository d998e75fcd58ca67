import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc_iac.model.diagnostics import KbcIacError, Place
from kbc_iac.syntax.read.build_values import MAX_DEPTH
from kbc_iac.syntax.read.document import parse_document

SCALARS = {
    **{text: text for text in ("no", "on", "012", "006", "0x1F", "1_000", "2024-01-31", "12:30", "+1", ".5")},
    "": None,
    "~": None,
    "null": None,
    "true": True,
    "True": True,
    "FALSE": False,
    "-12": -12,
    "1.10": 1.1,
    "1e3": 1000.0,
    "0e999": 0.0,
    '"1"': "1",
    "!!str 1": "1",
    '!!int "1"': 1,
    '"\\ud83d\\ude00"': "😀",
}
READABLE = {
    "keys are text": ("1: a\ntrue: b\nNULL: c\n", {"1": "a", "true": "b", "NULL": "c"}),
    "markers": ("---\na: 1\n...\n", {"a": 1}),
    "marker at the end": ("a: 1\n---\n", {"a": 1}),
    "only comments": ("# a\n", None),
    "block at the end": ("a: |\n  x\n  y\n", {"a": "x\ny\n"}),
    "merge": (
        "- &a {x: 1, y: 1}\n- {y: 2, <<: [*a, {x: 3, z: 3}]}\n",
        [{"x": 1, "y": 1}, {"x": 1, "y": 2, "z": 3}],
    ),
    "quoted merge key": ('"<<": 1\n', {"<<": 1}),
    "comments": ("# note: x\n# password: old\n#http://a\n# {#b: c}\na: 1 #b: c\n", {"a": 1}),
    "comment after a comma": ("a: x, #b: c\n", {"a": "x,"}),
    "key in a block": ("a: |\n  #password: x\n", {"a": "#password: x\n"}),
    "key in quotes": ('a: "x\n  #password: y"\nb: "{#c: d}"\n', {"a": "x #password: y", "b": "{#c: d}"}),
    "comment after a condition": ('if: f("a") > 0 # not (") this\n', {"if": 'f("a") > 0'}),
    "apostrophes": ("from: O'Brien # it's him\n", {"from": "O'Brien"}),
    "tabs that do not indent": ("a:\t1\t# c\n", {"a": 1}),
}
# text: (code, line, part of the hint)
YAML_MISTAKES = {
    "a: 1\n#password: x\n": ("unquoted-secret-key", 2, '"#password":'),
    "a:\n  - #password: x\n": ("unquoted-secret-key", 2, "add a space"),
    "a: |\n  x\n#password: x\n": ("unquoted-secret-key", 3, '"#password":'),
    "a: {#password: x}\nb: 1\n": ("unquoted-secret-key", 1, '"#password":'),
    "a: {u: 1, #password: ${secret.X}}\n": ("unquoted-secret-key", 1, '"#password":'),
    "a: {u: 1, #password: x\n  }\n": ("unquoted-secret-key", 1, '"#password":'),
    "a: {{ x }}\n": ("unquoted-placeholder", 1, 'a: "{{ x }}"'),
    "- {{ x }}_y # c\n": ("unquoted-placeholder", 1, '- "{{ x }}_y" # c'),
    "a: [{{ x }}, b]\n": ("unquoted-placeholder", 1, 'a: ["{{ x }}", b]'),
    "- {value: ${var.x}}\n": ("unquoted-placeholder", 1, '- {value: "${var.x}"}'),
    "a: [b, in.${var.x}.c]\n": ("unquoted-placeholder", 1, 'a: [b, "in.${var.x}.c"]'),
    "a: {\n  b: ${var.x},\n}\n": ("unquoted-placeholder", 2, 'b: "${var.x}",'),
    'if: t("a #1") > 0 # c\n': ("unquoted-hash", 1, """if: 't("a #1") > 0'"""),
    "- from: f(a #1)\n": ("unquoted-hash", 1, '- from: "f(a #1)"'),
    "a: 1\nname: Step 1: load\n": ("unquoted-colon", 2, 'name: "Step 1: load"'),
    "name: ${var.x}: load\n": ("unquoted-colon", 1, 'name: "${var.x}: load"'),
    "cron: */5 * * * *\n": ("unquoted-text", 1, 'cron: "*/5 * * * *"'),
    "name: [prod] Orders\n": ("unquoted-text", 1, 'name: "[prod] Orders"'),
    'if: "a" == b\n': ("unquoted-text", 1, """if: '"a" == b'"""),
    "a:\n\tb: 1\n": ("tab-indentation", 2, "spaces"),
    "a:\n  b: 1\n\tc: 1\n": ("tab-indentation", 3, "spaces"),
    "a:\n\t- b: 1\n\t  c: 1\n": ("tab-indentation", 2, "spaces"),
    "a:\xa01\nb: 2\n": ("no-break-space", 1, "again"),
    "\ufeffa: 1\n": ("control-character", 1, "remove"),
    "a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n": ("merge-conflict", 2, "remove"),
    "a: 1\nb\x00: 2\n": ("control-character", 2, "UTF-8"),
    "a: 'x\x85y'\n": ("control-character", 1, "\\u0085"),
    "a: 1\nb: 2\na: 3\n": ("duplicate-key", 3, "remove"),
    "a: 1\n---\nb: 2\n": ("several-documents", 2, "file of its own"),
    "[a]: 1\n": ("invalid-key", 1, "quotes"),
    "a: !Ref x\n": ("unknown-tag", 1, "remove the tag"),
    "a: !!int x\n": ("unknown-tag", 1, "remove the tag"),
    "a: &a [*a]\n": ("unknown-alias", 1, "&name"),
    "<<: 1\n": ("invalid-merge", 1, "*name"),
    "a: 1e999\n": ("number-out-of-range", 1, "quotes"),
    "a: 1e-999\n": ("number-out-of-range", 1, "quotes"),
    "a: NULL\n": ("ambiguous-null", 1, "write null"),
    'a: "C:\\dir"\n': ("invalid-yaml", 1, "backslash"),
    'a: "x\nb: 1\n': ("invalid-yaml", 1, "close the quote"),
    "a: [x, y\nb: 1\n": ("invalid-yaml", 2, "[ on line 1"),
    "a: 1\n  b: 2\n": ("invalid-yaml", 2, "indented"),
    "a: 1\nb:2\nc: 3\n": ("invalid-yaml", 2, "colon and a space"),
}
JSON_MISTAKES = {
    "": ("invalid-json", 1),
    '{\n"a": 1\n"b": 2}': ("invalid-json", 3),
    "[\nNaN]": ("invalid-json", 2),
    '{"a": 1,\n"a": 2}': ("duplicate-key", 2),
    "[\n1e999]": ("number-out-of-range", 2),
}
PLACES = """\
# header
base: &base
  id: 1.10
rows:
  - key: a

  - <<: *base
    value: 1e3
"""


def mistakes_in(text, file="a.yaml"):
    with pytest.raises(KbcIacError) as refusal:
        parse_document(text, file)
    return refusal.value.diagnostics


@pytest.mark.parametrize("text", SCALARS)
def test_scalars_resolve_as_in_json(text):
    assert json.dumps(parse_document(f"a: {text}", "a.yaml").data) == json.dumps({"a": SCALARS[text]})


@pytest.mark.parametrize(("text", "data"), READABLE.values(), ids=READABLE)
def test_a_file_reads_the_same_however_it_is_saved(text, data):
    for saved in (text, text.replace("\n", "\r\n"), text.removesuffix("\n")):
        assert parse_document(saved, "a.yml").data == data


def test_aliased_values_are_copies():
    data = parse_document("a: &x {list: [1]}\nb: *x\nc: {<<: *x}", "a.yaml").data
    data["a"]["list"].append(2)
    assert data["b"] == data["c"] == {"list": [1]}


def test_json_is_read_as_json():
    document = parse_document('{\n\t"<<": "\\ud83d\\ude00\\/\x85",\n\t"b":[\n1.10,"#c: d"]}', "A.JSON")
    assert document.data == {"<<": "😀/\x85", "b": [1.1, "#c: d"]}
    assert document.place(("b", 0)) == Place("A.JSON", 4)
    assert document.written(("b", 0)) == "1.10"


@pytest.mark.parametrize(
    ("path", "line", "written"),
    [
        ((), 2, None),
        (("rows",), 4, None),
        (("rows", 0, "key"), 5, "a"),
        (("rows", 1, "value"), 8, "1e3"),
        (("rows", 1, "id"), 3, "1.10"),
        (("rows", 1, "absent", "deeper"), 7, None),
        (("rows", 2), 4, None),
        (("rows", "key"), 4, None),
    ],
)
def test_a_path_leads_to_its_line_and_spelling(path, line, written):
    document = parse_document(PLACES, "a.yaml")
    assert (document.place(path), document.written(path)) == (Place("a.yaml", line), written)


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("text", YAML_MISTAKES, ids=ascii)
def test_a_mistake_has_its_line_and_a_way_out(text, newline):
    code, line, hint = YAML_MISTAKES[text]
    [found] = mistakes_in(text.replace("\n", newline))
    assert (found.code, found.file, found.line) == (code, "a.yaml", line)
    assert hint in found.hint


@pytest.mark.parametrize("text", JSON_MISTAKES)
def test_a_mistake_in_json_has_its_line(text):
    assert [(found.code, found.line) for found in mistakes_in(text, "a.json")] == [JSON_MISTAKES[text]]


def test_one_run_finds_every_mistake():
    text = 'a: b: c\n#token: x\nd: [${var.x}]\ne: {#key: x}\nif: f(" #")\na: {{ x }}\n'
    assert [found.line for found in mistakes_in(text)] == [1, 2, 3, 4, 5, 6, 6]


@pytest.mark.parametrize(
    "value",
    [
        *(
            "canary: x",
            "{{ canary }}",
            "*canary",
            "!canary x",
            "@canary",
            '"canary',
            '"\\canary"',
            "[canary] x",
        ),
        *("\n    canary: a: b", "\n    canary: 1\n    canary: 2", "[canary, ${var.x}]", "\n  - canary: a: b"),
    ],
)
def test_no_message_repeats_a_secret(value):
    for text in (f'db:\n  "#password": {value}\n', f"db:\n  #password: {value}\n"):
        assert "canary" not in "".join(map(str, mistakes_in(text)))


def test_a_hint_leaves_out_a_line_that_also_holds_a_secret():
    assert "canary" not in str(mistakes_in('db: {host: ${var.x}, "#password": canary}')[0])


@pytest.mark.parametrize("file", ["a.yaml", "a.json"])
def test_nesting_is_limited(file):
    assert parse_document("[" * MAX_DEPTH + "]" * MAX_DEPTH, file).data
    for depth in (MAX_DEPTH + 1, 100_000):
        assert [found.code for found in mistakes_in("[" * depth + "]" * depth, file)] == ["nesting-too-deep"]


@pytest.mark.parametrize(("copies", "code"), [(9, "aliases-too-large"), (1, "nesting-too-deep")])
def test_aliases_cannot_get_round_the_limits(copies, code):
    levels = [f"- &a{level + 1} [{', '.join([f'*a{level}'] * copies)}]" for level in range(200)]
    assert [found.code for found in mistakes_in("\n".join(["- &a0 x", *levels]))] == [code]


FRAGMENTS = st.sampled_from(
    [
        *"{}[],:#\"'\\\t\r\n\n|>?-! ",
        *("a", "1", ": ", "- ", "\n  ", "&a ", "*a", "<<: ", "if: ", "#p: ", "${var.x}", "{{ x }}", "---"),
        *("!!int ", "\\ud83d", "\ufeff", "é", "1e999"),
    ]
)


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.lists(FRAGMENTS, max_size=14).map("".join), st.sampled_from(["a.yaml", "a.yaml", "a.json"]))
def test_any_text_gives_data_or_mistakes_with_lines(text, file):
    try:
        lines = [parse_document(text, file).place(("a", 0)).line]
    except KbcIacError as refusal:
        lines = [found.line for found in refusal.diagnostics]
    assert lines
    assert all(1 <= line <= max(1, len(text.splitlines())) for line in lines)
