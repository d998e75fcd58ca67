"""Rewrites the files of legacy flows as conditional flows."""

from kbc_iac.commands.project import Workspace
from kbc_iac.files.write_files import write_files
from kbc_iac.kinds.configuration.migrate.plan_migration import Migrated, plan_migration


def migrate(workspace: Workspace, address: str | None, *, accept_changes: bool) -> Migrated:
    directory = workspace.in_memory()
    migrated = plan_migration(directory, address, accept_changes=accept_changes)
    write_files(directory.files.root, migrated.texts)
    return migrated
