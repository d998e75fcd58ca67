"""Real and random legacy flows, judged by a model of both kinds that shares no code with the simulator."""

from itertools import combinations
from random import Random

import jsonschema_rs
import pytest

import kbc_iac
from tests.support.corpus import CORPUS, SHARED, corpus_cases, needs_corpus, read_json
from tests.support.faults import naming


def flows_in(world):
    resources = kbc_iac.load(world.directory, environ=world.environ).desired.resources.items()
    return {
        key.id: one.content
        for key, one in resources
        if key.component in ("keboola.flow", "keboola.orchestrator")
    }


def enabled(body, phase_id):
    return [task for task in body["tasks"] if task["phase"] == phase_id and task.get("enabled") is not False]


def run_legacy(body, failing):
    """Returns each job that runs with those that it has waited for, and whether the flow fails."""
    phases, ran = {phase["id"]: phase for phase in body["phases"]}, {}

    def finished_after(phase_id):
        """The jobs up to and with this phase, or None if the flow stops by then."""
        earlier = [finished_after(other) for other in phases[phase_id].get("dependsOn") or ()]
        if None in earlier:
            return None
        own, before = enabled(body, phase_id), set().union(*earlier)
        ran.update({str(task["id"]): before for task in own})
        stops = any(str(task["id"]) in failing and not task.get("continueOnFailure") for task in own)
        return None if stops else before | {str(task["id"]) for task in own}

    return ran, None in [finished_after(phase_id) for phase_id in phases]


def run_conditional(body, failing):
    phases, ran = {phase["id"]: phase for phase in body["phases"]}, {}
    (current,) = phases.keys() - {step["goto"] for phase in body["phases"] for step in phase.get("next", ())}
    while current:
        own = {task["id"] for task in enabled(body, current) if task["task"]["type"] == "job"}
        ran |= dict.fromkeys(own, frozenset(ran))
        steps = phases[current].get("next", [{"goto": None}])
        allowed = (step for step in steps if own & failing <= set(step.get("condition", {}).get("tasks", ())))
        if (step := next(allowed, None)) is None:
            return ran, True
        current = step["goto"]
    return ran, False


def behaves_alike(legacy, conditional):
    jobs = list(run_legacy(legacy, set())[0])
    failures = (set(failing) for count in range(3) for failing in combinations(jobs, count))
    return all(run_legacy(legacy, failing) == run_conditional(conditional, failing) for failing in failures)


def fits_one_row(legacy):
    """Whether the jobs fall into groups that each wait for all earlier groups."""
    waits = run_legacy(legacy, set())[0]
    return all(before == {job for job in waits if len(waits[job]) < len(before)} for before in waits.values())


def random_flow(random):
    phases, numbers = [], iter(range(99))
    for index in range(random.randint(1, 5)):
        tasks = [
            {"key": f"t{number}", "run": f"keboola.ex-http/{number}"}
            | {"continue_on_failure": random.random() < 0.3, "enabled": random.random() < 0.8}
            for _, number in zip(range(random.choice([0, 1, 1, 1, 2])), numbers, strict=False)
        ]
        earlier = [f"p{other}" for other in range(index) if random.random() < 0.55]
        phases.append({"key": f"p{index}", "depends_on": earlier, "tasks": tasks})
    random.shuffle(phases)
    return {"kind": "flow", "legacy": True, "name": "F", "phases": phases}


@pytest.mark.parametrize("seed", range(3))
def test_a_random_flow_is_kept_or_refused_and_never_silently_changed(world, seed):
    random = Random(seed)
    world.write({f"f{number}.yaml": random_flow(random) for number in range(100)})
    before, texts = flows_in(world), {key: world.read(f"{key}.yaml") for key in flows_in(world)}
    report = world.run("migrate").expect(1).text
    after, refused = flows_in(world), []
    for key, legacy in ((key, flow.configuration) for key, flow in before.items()):
        with naming(texts[key]):
            if after[key].key.component == "keboola.flow":
                assert behaves_alike(legacy, after[key].configuration)
                continue
            assert world.read(f"{key}.yaml") == texts[key]
            if run_legacy(legacy, set())[0]:
                assert not fits_one_row(legacy)
                assert f"flow.{key} is left as it is" in report
                refused.append(key)
    assert 5 < len(refused) < 50

    report = world.run("migrate", "--accept-changes").expect(0).out
    assert report.count("now a conditional flow") == len(refused)
    assert "The same jobs run" not in report
    world.run("validate", "--strict").expect(0)
    after = flows_in(world)
    for key in refused:
        old, new = (
            run_legacy(before[key].configuration, set())[0],
            run_conditional(after[key].configuration, set())[0],
        )
        assert old.keys() == new.keys()
        assert all(old[job] <= new[job] for job in old)


def assert_all_convert(world, *flags):
    schema = read_json(SHARED / "keboola/schemas/flow-current.json")
    before = flows_in(world)
    world.run("migrate", *flags).expect(0)
    for key, flow in flows_in(world).items():
        legacy, body = before[key].configuration, flow.configuration
        if not any(task.get("enabled") is not False for task in legacy.get("tasks", ())):
            assert flow == before[key]
            continue
        # The schema lags behind Keboola's manual, which has CONTINUE_ON_FAILURE.
        phases = [
            phase | {"next": [step | {"condition": None} for step in phase.get("next", ())]}
            for phase in body["phases"]
        ]
        for step in (step for phase in phases for step in phase["next"]):
            del step["condition"]
        jsonschema_rs.Draft7Validator(schema).validate(body | {"phases": phases})
        assert behaves_alike(legacy, body)
        jobs = {task["id"]: task["task"] for task in body["tasks"] if task["task"]["type"] == "job"}
        same = {str(task["id"]): {"type": "job", "mode": "run", **task["task"]} for task in legacy["tasks"]}
        assert jobs.keys() == same.keys() if flags else jobs == same


def write_tests(world):
    """For each legacy flow that runs anything, a test of which jobs run if none fails. Returns how many."""
    tests = {}
    for key, flow in kbc_iac.load(world.directory, environ=world.environ).desired.resources.items():
        if key.component == "keboola.orchestrator" and (
            ran := run_legacy(flow.content.configuration, set())[0]
        ):
            expect = {
                "status": "success",
                "jobs": [name for name, task in flow.task_ids.items() if task in ran],
            }
            tests[f"{key.id}.test.yaml"] = {
                "flow": flow.address,
                "cases": [{"name": "all", "expect": expect}],
            }
    world.write(tests)
    return len(tests)


@pytest.mark.parametrize("file", corpus_cases("projects"))
def test_every_legacy_flow_of_a_real_project_converts_applies_and_rolls_back(world, file):
    world.sandbox.load_snapshot(read_json(file))
    world.run("pull").expect(0)
    world.apply()

    def state():
        configs = {key: (one["isDisabled"], one["configuration"]) for key, one in world.ui.configs().items()}
        return configs, {key: one["target"] for key, one in world.ui.schedules().items()}

    before, tests = state(), write_tests(world)
    assert_all_convert(world)
    world.run("test").expect(0, f"{tests} passed" if tests else "")
    if world.steps():
        world.apply()
        world.assert_settled()
        assert "keboola.orchestrator" not in {target["componentId"] for target in state()[1].values()}
        world.run("rollback", "--auto-approve").expect(0)
    assert state() == before


def pull_published(world, prefix):
    for file in (CORPUS / "flows").glob(f"{prefix}*"):
        world.ui.create(f"keboola.orchestrator/{file.stem}", configuration=read_json(file))
    world.run("pull").expect(0)
    return world


@needs_corpus
def test_every_published_legacy_flow_converts(world):
    assert_all_convert(pull_published(world, "legacy-"))


@needs_corpus
def test_the_examples_of_the_legacy_schema_convert_once_their_debugging_keys_may_go(world):
    pull_published(world, "valid-legacy-").run("migrate").expect(1, "not debug", "`previousJobId`")
    assert_all_convert(world, "--accept-changes")


@needs_corpus
def test_no_invalid_flow_crashes_it(world):
    pull_published(world, "invalid-legacy-").run("migrate", "--accept-changes").expect(1, "cannot-migrate")
