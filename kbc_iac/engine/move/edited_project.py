"""The project while `mv` works on it: each step reads what the earlier ones have edited."""

from collections.abc import Collection, Mapping

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.move.expanded_files import Part, UnfilledFile, expand_everywhere
from kbc_iac.model.address import Address


class EditedProject:
    def __init__(self, directory: Directory) -> None:
        self.original = self.directory = directory
        self._texts: dict[str, str | None] = {}
        self._files: list[UnfilledFile] | None = None

    @property
    def files(self) -> list[UnfilledFile]:
        """The files as they are now, expanded for every environment."""
        if self._files is None:
            self._files = expand_everywhere(self.directory)
        return self._files

    @property
    def parts(self) -> list[Part]:
        return [part for file in self.files for part in file.parts]

    def parts_at(self, address: Address) -> list[Part]:
        """Finds an address in every environment. `config.api.rows.a` also finds that row in each copy of the file."""
        found: list[Part] = []
        for file in self.files:
            if file.address == address.root:
                found += (part for part in file.parts if part.address == address)
            elif file.file_address == address.root and address.is_part:
                found += (part for part in file.parts if part.address.part_steps == address.part_steps)
        return found

    def edit(self, texts: Mapping[str, str | None]) -> None:
        """Gives files a new text in memory. None removes a file."""
        if texts:
            self._texts |= texts
            self.directory = self.directory.with_texts(texts)
            self._files = None

    def changed_texts(self, moved: Collection[str] = ()) -> dict[str, str | None]:
        """Returns what to write to disk. `moved` has the old and the new path of each file that has moved."""
        texts = {file: self._texts[file] for file in moved}
        for file, text in self._texts.items():
            if file not in moved and text is not None and text != self.original.files.text(file):
                texts[file] = text
        return texts
