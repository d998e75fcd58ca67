"""Rewrites the files of legacy flows as conditional flows, and names the tests that this breaks."""

from collections.abc import Iterator

from kbc_iac.commands.project import Workspace
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.files.write_files import write_files
from kbc_iac.flow_tests.run_tests import run_tests
from kbc_iac.kinds.configuration.migrate.plan_migration import Migrated, plan_migration
from kbc_iac.model.content import CONFIG
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, warning
from kbc_iac.syntax.printable_text import short_list


def migrate(workspace: Workspace, address: str | None, *, accept_changes: bool) -> Migrated:
    directory = workspace.in_memory()
    environments = directory.compile_everywhere()
    migrated = plan_migration(environments, address, accept_changes=accept_changes)
    if migrated.texts and directory.sources.tests:
        migrated.diagnostics += _broken_tests(environments, directory.with_texts(migrated.texts))
    write_files(directory.files.root, migrated.texts)
    return migrated


def _broken_tests(before: list[Directory], after: Directory) -> Iterator[Diagnostic]:
    pairs = list(zip(before, after.compile_everywhere(), strict=True))
    for file in after.sources.tests:
        if broken := [old.environment_name for old, new in pairs if _passed(file, old) - _passed(file, new)]:
            message = f"a test here passed in {short_list(broken, 3)}, and no longer does"
            hint = f"run `kbc-iac test --env {broken[0]}` and update it, or limit it with `environments`"
            yield warning("outdated-test", message, hint, Place(file))


def _passed(file: str, there: Directory) -> set[tuple[str, str]]:
    try:
        results = run_tests([file], there.desired.of_kind(CONFIG), there.scope, there.settings, None)
    except KbcIacError:
        return set()
    return {(case.flow, case.name) for case in results.cases if not case.failures}
