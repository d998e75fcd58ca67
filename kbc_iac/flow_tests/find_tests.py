"""Finds a project's test files. This module imports little, so a project with no tests never loads the simulator."""

from pathlib import Path

from kbc_iac.files.find_files import TEST_SUFFIXES, FileFilter, find_files
from kbc_iac.settings.settings_schema import Settings


def find_tests(directory: Path, settings: Settings) -> list[str]:
    files, _ = find_files(directory, FileFilter(settings.exclude))  # the loader reports any problems
    return sorted(file for file in files if file.lower().endswith(TEST_SUFFIXES))
