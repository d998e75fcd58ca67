import pytest

from kbc_iac.sandbox import Quirks
from tests.support.copies import assert_round_trip, files_of, snapshot
from tests.support.corpus import CORPUS, corpus_cases, needs_corpus, read_json


@pytest.mark.parametrize("quirks", [Quirks(), Quirks().opposite()], ids=["usual", "opposite"])
@pytest.mark.parametrize("file", corpus_cases("projects"))
def test_a_real_project_survives_pull_and_apply(make_world, file, quirks):
    source = make_world(quirks=quirks)
    assert_round_trip(source, make_world(quirks=quirks), read_json(file))
    assert not [name for name in files_of(source) if name.startswith(("variables/", "schedules/"))]


@needs_corpus
def test_every_real_flow_survives_and_the_valid_ones_are_short(make_world):
    flows = {file.stem: read_json(file) for file in (CORPUS / "flows").glob("*.json")}
    configs = {
        f"keboola.{'orchestrator' if 'legacy' in name else 'flow'}/{number}": {
            "name": name,
            "configuration": body,
        }
        for number, (name, body) in enumerate(flows.items(), 1)
    }
    source = make_world()
    assert_round_trip(source, make_world(), snapshot(configs))
    for name in flows:
        if not name.startswith("invalid-"):
            assert source.read(f"flows/{name}.yaml").startswith("kind: flow\n")
