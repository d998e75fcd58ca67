"""Several projects in one sandbox, each an environment of the group `clients`."""

import io
import sys
from unittest import mock

CONFIG = """
kind: config
component: acme.ex
name: Orders of ${env.name}
configuration: {parameters: {limit: 1}}
"""


def set_up(world, names):
    lines = [f'format = 1\nowner = "test"\n[groups.clients]\nenvironments = ["*"]\nurl = "{world.url}"']
    for number, name in enumerate(names, 100):
        world.sandbox.add_project(number, name)
        world.sandbox.add_token(f"token-of-{name}", project_id=number)
        world.environ[f"TOKEN_{name}"] = f"token-of-{name}"
        lines.append(f'[environments.{name}]\nproject_id = {number}\ntoken_env = "TOKEN_{name}"')
    world.write({"kbc-iac.toml": "\n".join(lines), "orders.yaml": CONFIG})
    return world


def written_to(world):
    return list(dict.fromkeys(call.token.removeprefix("token-of-") for call in world.server.writes))


def set_waves(world, waves):
    world.write({"kbc-iac.toml": f"{world.read('kbc-iac.toml')}\n[rollout]\nwaves = {waves}\n"})


def limits(world, projects=4):
    """The `limit` of config.orders in each project that has it."""
    return [
        config["configuration"]["parameters"]["limit"]
        for project in range(100, 100 + projects)
        for component in world.sandbox.snapshot(project)
        for config in component["configurations"]
        if config["id"] == "orders"
    ]


def is_change_in(name):
    return lambda call: call.is_change and call.token == f"token-of-{name}"


def answering(answer):
    keyboard = io.StringIO(f"{answer}\n")
    keyboard.isatty = lambda: True

    class System:
        stdin = keyboard

        def __getattr__(self, name):
            return getattr(sys, name)

    return mock.patch("kbc_iac.cli.output.sys", System())
