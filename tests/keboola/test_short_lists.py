"""No source says that Keboola's list of triggers comes in pages. If it does, no flow may start twice."""

from werkzeug import Response

from tests.support.files import config


def test_a_trigger_that_the_projects_list_leaves_out_is_not_created_again(world):
    world.ui.create_tables("in.c-raw.a")
    world.write({"orders.yaml": config("Orders", triggers=[{"tables": ["in.c-raw.a"]}])})
    world.apply()
    world.server.on(
        lambda call: call.method == "GET" and call.path.endswith("/triggers") and not call.query,
        lambda _: Response("[]"),
        times=99,
    )

    world.apply("--overwrite-drift")

    assert len(world.ui.triggers()) == 1
