"""Any mix of file edits, UI edits, applies, pulls and faults."""

import os
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.support.busy_project import DB, config, row
from tests.support.faults import FAULTS, load, minutes_later, states_of
from tests.support.world import open_world

KEYS = st.sampled_from("xy")
PLACES = st.sampled_from([None, "a", "b"])  # the root, or a row
FIELDS = st.sampled_from(["host", "port"])


def fields_of(document, place):
    """The parameters at a place in a file or in a live configuration; None if it is not there."""
    for one in document.get("rows", ()) if place else [document]:
        if place is None or one.get("id", one.get("key")) == place:
            return one["configuration"]["parameters"]
    return None


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.world = self.stack.enter_context(
            open_world(Path(self.stack.enter_context(TemporaryDirectory())))
        )
        self.values = (f"value-{number}" for number in count())
        self.outside = {}  # each UI edit that the files have not taken in
        body = {"parameters": {"table": "root"}}
        self.files = {key: config(key, configuration=body, rows=[row("a"), row("b")]) for key in "xy"}
        self.world.write({f"{key}.yaml": yaml.safe_dump(file) for key, file in self.files.items()})
        self.world.apply()

    def teardown(self):
        self.stack.close()

    def file(self, key):
        exists = (self.world.directory / f"{key}.yaml").exists()
        return yaml.safe_load(self.world.read(f"{key}.yaml")) if exists else None

    def live(self, key):
        return self.world.ui.get(f"{DB}/{key}") if f"{DB}/{key}" in self.world.ui.configs() else None

    def apply_carefully(self):
        run = self.world.run("apply", "--auto-approve", "--allow-deletes", 9, "--parallelism", 1)
        assert run.code == 0 or "blocked" in run.text or "could not delete" in run.text, run.text

    @rule(key=KEYS, place=PLACES, field=FIELDS)
    def edit_a_file(self, key, place, field):
        file = self.file(key) or yaml.safe_load(yaml.safe_dump(self.files[key]))
        if fields_of(file, place) is None:
            file.setdefault("rows", []).append(row(place))
        fields_of(file, place)[field] = next(self.values)
        self.world.write({f"{key}.yaml": yaml.safe_dump(file)})

    @rule(key=KEYS, what=st.sampled_from(["the file", "a row", "the order"]))
    def rearrange_a_file(self, key, what):
        if file := self.file(key):
            file["rows"] = file.get("rows", [])[1:] if what == "a row" else file.get("rows", [])[::-1]
            self.world.write({f"{key}.yaml": None if what == "the file" else yaml.safe_dump(file)})

    @rule(key=KEYS, place=PLACES, field=FIELDS)
    def edit_in_the_ui(self, key, place, field):
        if live := self.live(key):
            if fields_of(live, place) is None:
                self.world.ui.on(
                    "POST", f"{DB}/{key}", "/rows", rowId=place, configuration=row(place)["configuration"]
                )
            value = self.outside[key, place, field] = next(self.values)
            self.world.ui.set_parameters(f"{DB}/{key}", place, **{field: value})

    @rule()
    def apply(self):
        self.apply_carefully()

    @rule(fault=st.sampled_from(list(FAULTS)), write=st.integers(0, 4))
    def apply_with_a_fault(self, fault, write):
        turns = count()
        self.world.server.on(lambda call: call.is_change and next(turns) == write, FAULTS[fault])
        self.apply_carefully()
        self.world.server.intercept = None

    @rule(write=st.integers(1, 8))
    def apply_and_die(self, write):
        states = list(states_of(self.world, self.apply_carefully)[0].values())
        load(self.world, states[min(write, len(states) - 1)])
        self.world.run("unlock", "--auto-approve").expect(0)

    @rule()
    def pull(self):
        run = self.world.run("pull")
        assert run.code == 0 or "conflict" in run.text.lower(), run.text
        for (key, place, field), value in list(self.outside.items()):
            file = self.file(key)
            if file and (fields_of(file, place) or {}).get(field) == value:
                del self.outside[key, place, field]
            elif file:
                assert run.code == 1, f"pull succeeded without {value}:\n{run.text}"
        if not self.outside:
            self.apply_carefully()

    @rule()
    def overwrite(self):
        with minutes_later(11):
            self.world.apply("--overwrite-drift", "--allow-deletes", 9)
        self.outside.clear()
        self.world.assert_settled()
        for key in "xy":
            file, live = self.file(key), self.live(key)
            assert bool(file) == bool(live)
            if file:
                assert [one["id"] for one in live["rows"]] == [one["key"] for one in file.get("rows", ())]
                assert all(fields_of(file, place) == fields_of(live, place) for place in (None, "a", "b"))

    @invariant()
    def no_outside_change_is_lost(self):
        for (key, place, field), value in self.outside.items():
            assert fields_of(self.live(key), place)[field] == value

    @invariant()
    def nothing_is_purged_or_duplicated(self):
        ui = self.world.ui
        assert sorted([*ui.configs(), *ui.configs(trashed=True)]) == [f"{DB}/x", f"{DB}/y"]


TestHistory = History.TestCase
TestHistory.settings = settings(
    max_examples=int(os.environ.get("KBC_IAC_HISTORIES", "10")),
    stateful_step_count=20,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # shrinking whole applies takes minutes
    suppress_health_check=list(HealthCheck),
)
