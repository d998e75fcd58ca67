"""A project directory that is loaded in memory, with no server."""

from textwrap import dedent

import pytest

from kbc_iac.engine.load.compile_project import compile_project
from kbc_iac.engine.load.parse_files import read_sources
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.settings.read_settings import read_settings


class Project:
    """A directory with one sandbox environment, `local`."""

    def __init__(self, directory):
        self.directory = directory
        self.settings()

    def settings(self, top="", local=""):
        text = f'format = 1\nowner = "test"\n{dedent(top)}\n[environments.local]\nsandbox = true\n{dedent(local)}'
        return self.write("kbc-iac.toml", text)

    def write(self, file, content):
        path = self.directory / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def config(self, key, rest="", component="acme.ex"):
        """`rest` starts at line 4."""
        return self.write(f"{key}.yaml", f"kind: config\ncomponent: {component}\nname: Name\n{_block(rest)}")

    def flow(self, key, rest):
        """`rest` starts at line 3."""
        return self.write(f"{key}.yaml", f"kind: flow\nname: Name\n{_block(rest)}")

    def sources(self):
        return read_sources(self.directory, read_settings(self.directory), KINDS.file_kinds)

    def load(self, sources=None, **options):
        settings = read_settings(self.directory)
        environment = settings.environment("local")
        return compile_project(sources or self.sources(), settings, environment, **options)[0]

    def resources(self, **options):
        return {resource.address: resource for resource in self.load(**options).resources.values()}

    def body(self, address, **options):
        return self.resources(**options)[address].content.configuration

    def failure(self, **options):
        with pytest.raises(KbcIacError) as caught:
            self.load(**options)
        assert all(found.hint for found in caught.value.diagnostics)
        return caught.value

    def mistakes(self, **options):
        return [(found.code, found.file, found.line) for found in self.failure(**options).diagnostics]


def _block(text):
    return dedent(text).removeprefix("\n")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
