"""Rewrites a copy's or a module's values as the project's own file would have to write them.

A module's `${var.host}` becomes what the instance passes, such as `${var.db_host}`, and `${each.key}` becomes `eu`.
Pull can then edit the result as it edits any other file.
"""

import posixpath
from collections.abc import Callable
from typing import NamedTuple

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.files.read_files import included_path
from kbc_iac.model.json_values import Json, JsonPath, dig, map_leaves
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import Interpolator, Scope, in_text
from kbc_iac.templates.find_placeholders import EACH_KEY, Placeholder, escape, with_key_in_secret
from kbc_iac.templates.instance import PassedSecret, full_address
from kbc_iac.templates.source_paths import ForEachItem


class _Where(NamedTuple):
    """Where a text is written, which decides what its placeholders stand for."""

    scope: Scope
    file: str
    each: ForEachItem | None
    is_private: bool  # whether a code file that is named here serves this copy alone

    @property
    def interpolator(self) -> Interpolator:
        return Interpolator(self.scope, self.file, [])


class Inliner:
    def __init__(
        self,
        directory: Directory,
        file: str,
        write_text: Callable[[str], str],
        is_private: Callable[[FileReport, JsonPath], bool],
        keeps_inputs: bool,
    ) -> None:
        self._directory = directory
        self._file = file
        self._write_text = write_text
        self._is_private = is_private
        self._keeps_inputs = keeps_inputs
        # Code files that others use too get stand-ins, which become real files only if they are needed.
        self.stand_ins: dict[str, str] = {}  # the inlined text, by the path from the project's file
        self._stand_in_for: dict[tuple[str, str], str] = {}
        # With `keeps_inputs`, a plain input of the outermost instance stays a variable, so that pull can set it.
        self.inputs: dict[str, Json] = {}  # by a name that no real variable has, such as `input port`

    @property
    def stand_in_files(self) -> dict[str, str]:
        return {included_path(self._file, name): text for name, text in self.stand_ins.items()}

    def value(self, report: FileReport, path: JsonPath) -> Json:
        """Returns a value of a file as one environment sees it."""
        written = dig(report.unfilled_data, *path)
        if isinstance(written, list):
            return [self.value(report, (*path, index)) for index in range(len(written))]
        if isinstance(written, dict):
            return {self._key(report, (*path, key)): self.value(report, (*path, key)) for key in written}
        if not isinstance(written, str):
            return written
        where = self._where(report, path)
        if path[-1] == "file" and written in report.layout.code_files(report.written_at(path)[0].data):
            return self._code_file(where.interpolator.text(written, where.each), where)
        inlined = self._whole(written, where) if "${" in written else written
        if path[-1] in report.layout.address_fields and isinstance(inlined, str):
            address = full_address(where.scope.instance, inlined)
            return str(address) if address in self._directory.address_book else inlined
        return inlined

    def _key(self, report: FileReport, path: JsonPath) -> str:
        key = str(path[-1])
        if "${" not in key:
            return key
        where = self._where(report, report.key_origin(path))
        return escape(where.interpolator.text(key, where.each))

    def _whole(self, text: str, where: _Where) -> Json:
        if where.each and text.startswith("${secret."):
            return with_key_in_secret(text, where.each.key)
        match where.interpolator.scan(text, where.each):
            case [Placeholder() as placeholder]:
                return self._placeholder(placeholder, where)
        return self._text(text, where)

    def _text(self, text: str, where: _Where, *, in_code_file: bool = False) -> str:
        def inline(piece: str | Placeholder) -> str:
            if isinstance(piece, str):
                return escape(piece)
            return in_text(self._placeholder(piece, where, in_code_file=in_code_file))

        return "".join(map(inline, where.interpolator.scan(text, where.each)))

    def _placeholder(self, placeholder: Placeholder, where: _Where, *, in_code_file: bool = False) -> Json:
        scope = where.scope
        instance = scope.instance
        if each := where.each:
            placeholder = placeholder._replace(argument=placeholder.argument.replace(EACH_KEY, each.key))
        if placeholder.kind == "file" and in_code_file:
            file = included_path(where.file, placeholder.argument)
            return self._text(scope.text(file).removesuffix("\n"), where._replace(file=file))
        if placeholder.kind == "file":
            return str(placeholder._replace(argument=self._code_file(placeholder.argument, where)))
        if placeholder.kind in ("each", "module"):
            return self._literal(placeholder, where)
        if instance is None or placeholder.kind == "env":
            return str(placeholder)
        if placeholder.kind == "ref" and not placeholder.is_output:
            return str(placeholder._replace(argument=full_address(instance, placeholder.argument)))
        found = scope.instances.where_set(scope, placeholder)
        if found and "${" in str(dig(found[0].unfilled_data, *found[1])):
            return self.value(*found)
        value = where.interpolator.value(str(placeholder))
        is_plain_input = placeholder.kind == "var" and not isinstance(value, dict | list)
        if self._keeps_inputs and is_plain_input and not instance.parent:
            name = f"input {placeholder.argument}"
            self.inputs[name] = value
            return str(placeholder._replace(argument=name))
        return self._literal(placeholder, where)

    def _literal(self, placeholder: Placeholder, where: _Where) -> Json:
        def write(leaf: Json) -> Json:
            if isinstance(leaf, PassedSecret):
                return str(leaf)
            return self._write_text(leaf) if isinstance(leaf, str) else leaf

        return map_leaves(where.interpolator.value(str(placeholder), where.each), write)

    def _code_file(self, path: str, where: _Where) -> str:
        """Returns the path that the project's file must write for a code file."""
        file = included_path(where.file, path)
        written = where.scope.text(file)
        text = self._text(written, where._replace(file=file), in_code_file=True)
        if where.is_private and "${each." not in written and not self._directory.sources.module_of(file):
            return path
        name = f".stand-in-{len(self._stand_in_for)}/{posixpath.basename(file)}"
        name = self._stand_in_for.setdefault((file, text), name)
        self.stand_ins[name] = text
        return name

    def _where(self, report: FileReport, path: JsonPath) -> _Where:
        file = report.written_at(path)[0].file
        outer = report.instance_file(path)
        scope = self._directory.scope.instances.scope_of(outer.around if outer else report.instance)
        return _Where(scope, file, report.each(path), file == self._file and self._is_private(report, path))
