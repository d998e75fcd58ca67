import json

import pytest
import yaml
from hypothesis import given, settings

from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.dump_yaml import dump_yaml
from tests.support.corpus import corpus_cases, read_json
from tests.syntax.awkward_json import AWKWARD_TEXTS, json_values

HANDSOME = """\
name: Žluťoučký 😀
id: "006"
flags: ["no", "1e3", "2024-01-31", 1.5, 1.0e+16, true, null]
empty: {}
description: |-
  one
    two
db:
  host: ${var.db_host}
  "#password": ${secret.DB_PASSWORD}
  schema: "{{ schema }}"
  tables: ["${var.a}", in.c-main.b]
next:
  - if: phase("a").status == "success"
    goto: null
  - if: 'task("a #1") > 0'
columns:
  - a column with a name that is rather long
  - and another one, which makes the list too long
cron: 15 5 * * *
items:
  - {name: id, size: "18,0", tags: [a, b], "#key": "${secret.KEY}"}
  - {name: a_column_with_a_name_that_is_rather_long, dbName: a_column_with_a_name_that_is_rather_long, type: text,
     nullable: true, default: ""}
  - name: nested
    more:
      a: 1
tables:
  - source: a
    destination: b
  - source: in.c-a-bucket-with-a-long-name.and_a_table_with_a_name_that_is_even_longer
    destination: so_braces_would_not_make_this_list_much_shorter
"""


def assert_read_back(data):
    text = dump_yaml(data)
    assert json.dumps(parse_document(text, "a.yaml").data) == json.dumps(data)
    assert json.dumps(yaml.safe_load(text.encode())) == json.dumps(data), "another reader disagrees"


def test_it_writes_what_a_person_would():
    assert dump_yaml(parse_document(HANDSOME, "a.yaml").data) == HANDSOME


def test_long_text_is_not_folded_and_shared_values_get_no_anchor():
    shared = {"text": "word " * 50 + "end"}
    assert dump_yaml([shared, shared]) == f"- text: {shared['text']}\n" * 2


@pytest.mark.parametrize("text", AWKWARD_TEXTS, ids=lambda text: ascii(text[:20]))
def test_awkward_text_survives_in_every_position(text):
    assert_read_back(text)
    assert_read_back({text: text, "short": [text], "long": [{text: [text, {}]}, text, [text, []]]})
    assert_read_back([{text: text, "list": [text], "wraps": "x" * 80, "last": text}])


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(json_values)
def test_any_json_survives(data):
    assert_read_back(data)


@pytest.mark.parametrize("file", corpus_cases("projects"))
def test_real_projects_survive(file):
    project = read_json(file)
    assert json.dumps(parse_document(dump_yaml(project), "a.yaml").data) == json.dumps(project)
