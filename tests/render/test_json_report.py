import json
import subprocess
import sys

from kbc_iac.model.diagnostics import Place, error
from kbc_iac.render.json_report import diagnostics_json, plan_json
from tests.render.plans import busy_plan, config, golden, plan


def test_a_plan():
    assert plan_json(busy_plan()) == json.loads(golden("plan.json"))


def test_unmanaged_configurations_come_on_request():
    assert plan_json(plan(foreign=[config("x")]), unmanaged=True)["unmanaged"] == [
        {"component": "keboola.ex-db-mysql", "id": "x", "name": "X", "owner": None}
    ]


def test_findings_alone_have_the_shape_of_a_plan():
    found = [error("typo", "no such flow", "fix it", Place("a.yaml", 3))]
    assert diagnostics_json(found, "prod") == plan_json(plan(findings=found)) | {"digest": None}


def test_it_does_not_wait_for_rich_to_load():
    code = "import sys, kbc_iac.render.json_report; sys.exit('rich' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
