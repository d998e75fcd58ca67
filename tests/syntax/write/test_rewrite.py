import copy
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import serialized
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.dump_yaml import dump_yaml
from kbc_iac.syntax.write.rewrite import rewrite
from tests.syntax.awkward_json import AWKWARD_TEXTS, json_values

ROWS = """\
rows:
  # about a
  - key: a  # first
    n: 1

  # about b
  - key: b
    n: 2
end: 1
"""
A, B = "  # about a\n  - key: a  # first\n    n: 1\n", "  # about b\n  - key: b\n    n: 2\n"
LONG = "x" * 70

# Each case is a text before and after; the data to write is whatever the second one holds.
YAML_CASES = {
    "plain scalar": ("a:   1   # why\nb: 2\n", "a:   two   # why\nb: 2\n"),
    "double quotes stay": ('a: "x"\n', 'a: "y"\n'),
    "single quotes stay": ("a: 'x'\n", "a: 'it''s'\n"),
    "quotes come when needed": ("a: x # c\n", 'a: "no" # c\n'),
    "true is not 1": ("a: 1\n", "a: true\n"),
    "spelling elsewhere stays": ("a: 1.10\nb: ~\nc: 1\n", "a: 1.10\nb: ~\nc: 2\n"),
    "empty value": ("a:  # c\nb:\n", "a: 1  # c\nb:\n"),
    "after wide characters": ("😀: é # ž\nb: 1\n", "😀: é # ž\nb: 2\n"),
    "text grows lines": ("a: x # c\nb: 1\n", "a: |- # c\n  x\n  y\nb: 1\n"),
    "literal block": ("a: | # c\n    x\n    y\n\nb: 1\n", "a: | # c\n    x\n    z\n\nb: 1\n"),
    "folded block": ("a: >-\n  x\n  y\nb: 1\n", "a: >-\n  z\nb: 1\n"),
    "block would swallow a comment": ("a: x\n    # deep\n", 'a: "x\\ny"\n    # deep\n'),
    "scalar to mapping": ("a: 1 # c\nb: 2\n", "a: # c\n  x: 1\nb: 2\n"),
    "mapping to scalar": ("a: # c\n  x: 1\nb: 2\n", "a: 1 # c\nb: 2\n"),
    "last key goes": ("a:\n  x: 1\nb: 2\n", "a: {}\nb: 2\n"),
    "empty list fills": ("a: []\n", "a:\n  - key: x\n"),
    "key in the middle": ("a: 1\n# c\nc: 3\n", "a: 1\nb: 2\n# c\nc: 3\n"),
    "key below the header": ("# header\nb: 2\n", "# header\na: 1\nb: 2\n"),
    "key at its depth": ("a:\n    x: 1\nb: 2\n", "a:\n    x: 1\n    z: 2\nb: 2\n"),
    "key removed": ("a: 1\nb: # c\n  x: 1\nc: 3\n", "a: 1\nc: 3\n"),
    "heading of a removed key stays": ("a: 1\n# db\nb: 2\nc: 3\n", "a: 1\n# db\nc: 3\n"),
    "first key of an item goes": ("- a: 1\n  b: 2\n  c: 3\n", "- b: 2\n  c: 3\n"),
    "first key of an item comes": ("- b: 2\n", "- a: 1\n  b: 2\n"),
    "rows swap": (ROWS, f"rows:\n{B}\n{A}end: 1\n"),
    "rows swap and change": (ROWS, f"rows:\n{B.replace('2', '3')}\n{A}end: 1\n"),
    "row removed": (ROWS, f"rows:\n{B}end: 1\n"),
    "row added": (ROWS, f"rows:\n{A}\n  - key: c\n\n{B}end: 1\n"),
    "row renamed": (ROWS, ROWS.replace("key: a", "key: z")),
    "row replaced": (ROWS, f"rows:\n  - key: z\n    m: 9\n\n{B}end: 1\n"),
    "items without keys": ("- {t: a, n: 1} # a\n- {t: b, n: 2} # b\n", "- {t: b, n: 3} # b\n"),
    "scalars move": ("- a # 1\n- b # 2\n- c # 3\n", "- c # 3\n- a # 1\n- b # 2\n"),
    "list that is not indented": ("a:\n- x\nb: 1\n", "a:\n- x\n- z\nb: 1\n"),
    "flow scalar": ("a: {x: 1,   z: 2}\n", 'a: {x: "${var.x}",   z: 2}\n'),
    "flow grows": ("a: [x] # c\nb: { k: 1 }\n", "a: [w, x, z] # c\nb: { k: 1, m: [2] }\n"),
    "item joins items in braces": ("- {a: 1}\n", "- {a: 1}\n- {b: 2, c: 3}\n"),
    "item joins items without": ("- a: 1\n", "- a: 1\n- b: 2\n  c: 3\n"),
    "item wraps": ("- {a: 1, b: 2} # c\n", f"- {{a: {LONG}, # c\n   b: {LONG}}}\n"),
    "item fits again": (f"- {{a: {LONG},\n   b: {LONG}}}\n", f"- {{a: {LONG}, b: 2}}\n"),
    "item unfolds": ("- {a: 1, b: 2}\n- {c: 3}\n", "- a: 1\n  b: |-\n    x\n    z\n- {c: 3}\n"),
    "item with its own layout stays": ("- { a: 1, b: 2 }\n", f"- {{ a: {LONG}, b: {LONG} }}\n"),
    "list unfolds": ("a: [x]\n", f"a:\n  - x\n  - {LONG}\n  - {LONG}\n"),
    "flow shrinks": ("a: [x, w, z]\n", "a: [w]\n"),
    "flow with comments": ("a: [\n  x, # 1\n  z, # 2\n]\n", "a: [\n  z, # 2\n  x, # 1\n  w,\n]\n"),
    "flow key without a value": ("a: {x, z: }\n", "a: {x: 1, z: 2}\n"),
    "pair without braces": ("a: [x: 1]\n", "a: [{x: 1, z: 2}]\n"),
    "under an alias": ("a: &x {k: 1}\nb: *x\nc: *x\n", "a: &x {k: 1}\nb:\n  k: 2\nc: *x\n"),
    "under an anchor": ("a: &x 1\nb: *x # c\n", "a: &x 2\nb: 1 # c\n"),
    "anchor and alias together": ("a: &x {k: 1}\nb: *x\n", "a: &x {k: 2}\nb: *x\n"),
    "anchor removed": ("a: &x 1\nb: *x\n", "b: 1\n"),
    "alias moves above its anchor": (
        "- &x {id: 1}\n- {id: 2, v: *x}\n",
        "- {id: 2, v: {id: 1}}\n- &x {id: 1}\n",
    ),
    "merged key overridden": ("a: &x {k: 1}\nb:\n  <<: *x\n", "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n"),
    "merged source changes": ("a: &x {k: 1}\nb:\n  <<: *x\n", "a: &x {k: 2}\nb:\n  <<: *x\n  k: 1\n"),
    "merged key removed": ("a: &x {k: 1, m: 2}\nb:\n  <<: *x\n", "a: &x {k: 1, m: 2}\nb:\n  m: 2\n"),
    "markers": ("---\na: 1\n...\n", "---\na: 1\nb: 2\n...\n"),
    "no final newline": ("a: 1\nb: 2", "a: 1\nb: 2\nc: 3"),
    "only comments": ("# soon\n", "# soon\na: 1\n"),
    "empty": ("", "a: 1\n"),
}
JSON_CASES = {
    "scalar": ('{"a":1,  "b": "\\u00e9"}', '{"a":"no",  "b": "\\u00e9"}'),
    "one line": ('{"a": [1, 2]}', '{"a": [2], "b": {"c": null}}'),
    "tabs": ('{\n\t"a": 1\n}\n', '{\n\t"a": 1,\n\t"b": {\n\t\t"c": "x\\ny"\n\t}\n}\n'),
    "last key goes": ('{\n  "a": 1,\n  "b": 2\n}\n', '{\n  "a": 1\n}\n'),
    "empty list fills": ('{\n  "a": []\n}\n', '{\n  "a": [\n    1\n  ]\n}\n'),
}
CASES = {f"{name}.yaml": case for name, case in YAML_CASES.items()} | {
    f"{name}.json": case for name, case in JSON_CASES.items()
}

BY_HAND = """\
# header
kind: config   # trailing
defaults: &defaults
    retries: 2
    tags: &tags [a, 'b', "c"]

text: |
  one
   two

folded: >-
  long
  line
rows:
# first
- key: a
  <<: *defaults
  empty:

-   key: b  # second
    tags: *tags
    # inner
    nested:
      - - 1
        - 2
      -
        deep: {x: 1, z: [
          1, # one
          2,
        ]}
- {key: c, <<: [*defaults], "#password": "${secret.X}"}
last: plain text
  over two lines
# footer
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("file", CASES)
def test_the_edit_is_the_one_a_person_would_make(file, newline):
    before, after = (text.replace("\n", newline) if CASES[file][0] else text for text in CASES[file])
    assert rewrite(parse_document(before, file), parse_document(after, file).data) == after


def test_keys_in_another_order_change_nothing():
    assert rewrite(parse_document("a: 1 # c\nb: 2", "a.yaml"), {"b": 2, "a": 1}) == "a: 1 # c\nb: 2"


def test_mixed_line_endings_stay_as_they_are():
    document = parse_document("a: 1\r\nb: 2\nc: 3\r\n", "a.yaml")
    assert rewrite(document, {"a": 1, "b": 2, "c": 3, "d": 4}) == "a: 1\r\nb: 2\nc: 3\r\nd: 4\r\n"


def test_an_edit_that_would_change_a_neighbour_is_refused():
    document = parse_document("top:\n  a: |+\n    x\n  b: 1\n\nc: 2\n", "a.yaml")
    with pytest.raises(KbcIacError) as refusal:
        rewrite(document, {"top": {"a": "x\n"}, "c": 2})
    [found] = refusal.value.diagnostics
    assert (found.code, found.file, found.line) == ("cannot-edit", "a.yaml", 4)
    assert "top.b by hand" in found.hint


def collections_in(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from collections_in(item)


def changed(data, rng):
    data = copy.deepcopy(data)
    for _ in range(rng.randint(1, 3)):
        target = rng.choice(list(collections_in(data)))
        text = rng.choice(AWKWARD_TEXTS)
        value = rng.choice([text, text, 7, None, [], {}, [text, 1], {"key": text, "list": [{"a": text}]}])
        steps = list(target) if isinstance(target, dict) else range(len(target))
        action = rng.choice(["set", "remove", "add", "shuffle"]) if steps else "add"
        if action == "set":
            target[rng.choice(steps)] = value
        elif action == "remove":
            del target[rng.choice(steps)]
        elif isinstance(target, dict):
            target[rng.choice(AWKWARD_TEXTS)] = value
        elif action == "add":
            target.insert(rng.randint(0, len(target)), value)
        else:
            rng.shuffle(target)
    return data


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_any_change_to_a_handwritten_file(newline):
    document = parse_document(BY_HAND.replace("\n", newline), "a.yaml")
    for seed in range(300):
        data = changed(document.data, random.Random(seed))
        text = rewrite(document, data)
        assert serialized(parse_document(text, "a.yaml").data) == serialized(data)
        assert text.startswith(f"# header{newline}")
        assert text.endswith(f"# footer{newline}")
        assert text.count("\n") == text.count(newline)


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.lists(json_values, max_size=3), st.integers(), st.sampled_from([None, 2, "\t"]))
def test_any_change_to_a_generated_file(values, seed, indent):
    old = {"first": 1, "values": values, "last": 2}
    new = old | {"values": changed(values, random.Random(seed))}
    text = rewrite(parse_document(dump_yaml(old), "a.yaml"), new)
    assert serialized(parse_document(text, "a.yaml").data) == serialized(new)
    assert text.startswith("first: 1\nvalues:")
    assert text.endswith("\nlast: 2\n")
    text = rewrite(parse_document(json.dumps(old, indent=indent), "a.json"), new)
    assert serialized(json.loads(text)) == serialized(new)
