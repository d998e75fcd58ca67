"""The JSON, the Mermaid diagram and the page of `lineage`, and the table edges of `graph`."""

import json
import re
from base64 import b64encode
from hashlib import sha256
from html.parser import HTMLParser

import pytest

from tests.support.lineage_files import EVERY_KIND_OF_EDGE, python, sql, writer

MARKUP = "</script><img src=x onerror=alert(1)><!--"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], {}
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.tags and text.strip():
            tag, attributes = self.tags[-1]
            self.texts[attributes.get("id", tag)] = text

    @property
    def data(self):
        return json.loads(self.texts["data"])


@pytest.fixture
def project(world):
    world.write(EVERY_KIND_OF_EDGE)
    return world


def printed(world, output_format, *arguments):
    return world.run("lineage", "--format", output_format, *arguments).expect(0)


def arrows(diagram):
    names = dict(re.findall(r"(n\d+)\W+b>(.*?)</b>", diagram))
    found = re.findall(r'(n\d+) -->(?:\|"(.+)"\|)? (n\d+)', diagram)
    return {(names[source], label, names[target]) for source, label, target in found}


def test_json_lists_the_tables_and_what_is_not_analysed(project):
    report = printed(project, "json").json
    tables = {table["id"]: table for table in report["tables"]}

    assert tables["out.c-shop.orders"] == {
        "id": "out.c-shop.orders",
        "columns": ["id", "total"],
        "producers": ["config.clean"],
        "readers": ["config.dynamic", "config.report", "config.score"],
    }
    assert tables["out.c-shop.raw"]["columns"] is None
    assert report["not_analysed"] == [
        {"address": "config.dynamic", "reason": "EXECUTE IMMEDIATE", "file": "dynamic.sql", "line": 3}
    ]


def test_json_with_a_subject_has_only_its_path(project):
    report = printed(project, "json", "out.c-shop.raw.price").json
    to_columns = [edge for edge in report["edges"] if edge["from"] and edge["to"] and edge["to"]["column"]]

    assert to_columns == [
        {
            "from": {"environment": "prod", "table": "out.c-shop.raw", "column": "price"},
            "to": {"environment": "prod", "table": "out.c-shop.orders", "column": "total"},
            "address": "config.clean",
            "certain": True,
            "file": "clean.sql",
            "line": 2,
        }
    ]
    tables = printed(project, "json", "config.report").json["tables"]
    assert [table["id"] for table in tables] == ["out.c-shop.orders", "out.c-shop.raw"]


def test_an_error_is_json_too(project):
    report = project.run("lineage", "config.other", "--format", "json").expect(1).json

    assert [found["code"] for found in report["diagnostics"]] == ["unknown-address"]


def test_mermaid_marks_what_is_only_possible(project):
    found = arrows(printed(project, "mermaid", "out.c-shop.orders.total").out)

    assert ("out.c-shop.raw.price", "", "config.clean") in found
    assert ("config.score", "possibly", "out.c-shop.scores") in found


def test_a_diagram_that_is_too_large_keeps_what_is_near_the_subject(world):
    for step in range(300):
        world.write(python(f"job{step}", [f"t{step}"], [f"t{step + 1}"]))

    diagram = printed(world, "mermaid", "out.c-shop.t299").expect(0, "Too large for Mermaid").out

    assert ("config.job298", "", "out.c-shop.t299") in arrows(diagram)


def test_the_page_can_load_nothing_and_run_only_its_own_code(project):
    page = Page(printed(project, "html").out)
    (policy,) = (attributes["content"] for _, attributes in page.tags if "http-equiv" in attributes)

    assert policy.startswith("default-src 'none';")
    for tag in ("script", "style"):
        digest = b64encode(sha256(page.texts[tag].encode()).digest()).decode()
        assert f"{tag}-src 'sha256-{digest}';" in policy
    assert [tag for tag, attributes in page.tags if {"src", "href"} & attributes.keys()] == []


def test_the_page_opens_on_the_subject(project):
    data = Page(printed(project, "html", "out.c-shop.orders.total").out).data

    assert [data["nodes"][number]["name"] for number in data["subject"]["nodes"]] == ["total"]


def test_names_stay_text(world):
    world.write(writer("report", "orders", MARKUP, "Účty\x1b[2J"))
    html = printed(world, "html").out

    assert html.isascii()
    assert "img" not in dict(Page(html).tags)
    assert MARKUP in [node.get("name") for node in Page(html).data["nodes"]]
    assert "innerHTML" not in html
    assert "\x1b" not in printed(world, "text", "out.c-shop.orders.Účty\x1b[2J").out
    assert "<img" not in printed(world, "mermaid", f"out.c-shop.orders.{MARKUP}").out


@pytest.fixture
def sensitive(world):
    world.settings('sensitive = ["client"]\n[variables]\nclient = "acme__corp"')
    world.write(sql("sum", ["a"], "b", 'SELECT "x" AS ${var.client} FROM "a"'))
    world.write(
        python("copy", ["b"], ["out.c-${var.client}.b"]) | writer("report", "out.c-${var.client}.b", "y")
    )
    return world


@pytest.mark.parametrize("output_format", ["text", "mermaid", "html", "json"])
@pytest.mark.parametrize("subject", [[], ["out.c-shop.a.x"], ["out.c-acme__corp.b"], ["out.c-acme__corp.c"]])
def test_sensitive_values_are_masked(sensitive, output_format, subject):
    text = sensitive.run("lineage", *subject, "--format", output_format).text

    assert "acme" not in text.lower()
    assert "(sensitive)" in text


def test_graph_masks_the_tables_on_its_edges(sensitive):
    assert "acme" not in sensitive.run("graph").expect(0, "(sensitive)").out


def test_graph_names_the_tables_between_a_reader_and_its_producer(project):
    project.write(sql("direct", [], "copy", 'SELECT * FROM "out.c-shop"."orders" /* "out.c-shop"."raw" */'))

    assert arrows(project.run("graph", "config.clean").expect(0).out) == {
        ("config.clean", "reads out.c-shop.raw", "config.db"),
        *(
            (f"config.{reader}", "reads out.c-shop.orders", "config.clean")
            for reader in ("direct", "dynamic", "report", "score")
        ),
    }
    assert "config.direct" not in project.run("graph", "config.db").out


def test_graph_parses_no_sql_that_reads_only_its_mappings(project):
    project.environ["PYTHONPROFILEIMPORTTIME"] = "1"

    output, _ = project.start("graph").communicate()

    assert "reads out.c-shop.raw" in output
    assert "sqlglot" not in output
