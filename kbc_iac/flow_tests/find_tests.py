"""Finds a project's test files. It imports little, so that a project without any pays nothing for the rest."""

from pathlib import Path

from kbc_iac.files.find_files import TEST_SUFFIXES, Selection, find_files
from kbc_iac.settings.settings_form import Settings


def find_tests(directory: Path, settings: Settings) -> list[str]:
    files, _ = find_files(directory, Selection(settings.exclude))  # loading reports the folders
    return sorted(file for file in files if file.lower().endswith(TEST_SUFFIXES))
