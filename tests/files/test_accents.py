"""A file that stores `ý` as two characters gives the same plan as any other, or a plan that says so."""

import unicodedata
from itertools import permutations

import pytest

from tests.support.files import config
from tests.support.modules import instance, module

HINT = "an accent is stored differently"


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize("in_file", [{}, {"tým": "b"}, {decomposed("tým"): "b"}], ids=ascii)
@pytest.mark.parametrize(("live", "ignored"), list(permutations(["tým", decomposed("tým")])), ids=ascii)
def test_ignore_leaves_the_value_alone(world, in_file, live, ignored):
    world.write({"a.yaml": config("A", parameters={live: "a"})})
    world.apply()

    world.write({"a.yaml": config("A", parameters=in_file, ignore=[f"/parameters/{ignored}"])})

    world.run("plan", "--detailed-exitcode").expect(0, "No changes.")


def test_the_key_of_an_instance_is_the_same(world):
    world.write(module("m", {"db.yaml": config("${module.key}")}))
    digests = set()
    for key in ("café", decomposed("café")):
        world.write({"shop.yaml": instance("m", {}, key=key)})
        assert len(world.steps()) == 1
        digests.add(world.plan()["digest"])

    assert len(digests) == 1


@pytest.mark.parametrize(
    ("parameters", "is_named"),
    [
        ({decomposed("tým"): "účty"}, True),
        ({"tým": decomposed("účty")}, True),
        ({"tým": "učty"}, False),
        ({"tym": "účty"}, False),
    ],
    ids=ascii,
)
def test_a_change_that_nobody_can_see_is_named(world, parameters, is_named):
    world.write({"a.yaml": config("A", parameters={"tým": "účty"})})
    world.apply()

    world.write({"a.yaml": config("A", parameters=parameters)})

    assert (HINT in world.run("plan").expect(0, "1 to update").text) == is_named
