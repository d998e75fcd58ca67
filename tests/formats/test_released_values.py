"""Values that a release has stored, written out. They are never changed: a new format gets new ones."""

from kbc_iac.kinds.configuration.normal_form import fingerprint
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from tests.support.files import EXTRACTOR, config, paths

PULLED_IN_FORMAT_1 = {
    "format": 1,
    "pulled": {
        "prod": {
            f"{EXTRACTOR}/918": {
                "version": 1,
                "fingerprint": "c7485aa079e65ce8b6003803a40ebb9c",
                "secrets": [{"name": "DB_KEY", "version": 1, "cipher": "b56386d846c57d25"}],
                "attachments": ["c9a7b11f308ac656"],
            }
        }
    },
}


def test_the_notes_of_a_pull_still_make_an_edit_an_update(world):
    parameters = {"limit": 1, "#key": "KBC::ProjectSecure::c2FtcGxl"}
    world.ui.create(f"{EXTRACTOR}/918", name="Db", configuration={"parameters": parameters})
    world.ui.subscribe(f"{EXTRACTOR}/918", "team@example.com")
    file = config("Db", id="918", parameters={"limit": 2, "#key": "${secret.DB_KEY}"})
    world.write({"kbc-iac.pulled": PULLED_IN_FORMAT_1, "db.yaml": file})

    (change,) = world.run("plan", "--format", "json").expect(0).json["changes"]

    assert paths(change) == ["configuration/parameters/limit", "notifications/job-failed to team@example.com"]


def test_indented_python_keeps_its_fingerprint():
    body = {"parameters": {"blocks": [{"codes": [{"script": ["for x in y:\n    a()", "    b()"]}]}]}}
    script = Config(ResourceKey("keboola.python-transformation-v2", "t"), "T", configuration=body)

    assert fingerprint(script, ()) == "8f9c567a31586b6d8bd9c470e8c5e820"
