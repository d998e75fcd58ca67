"""Describes `kind: vault` files to the loader."""

import re
from typing import Literal

from pydantic import Field

from kbc_iac.engine.load.file_kind import FileKind, ResourceForm
from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.engine.load.source_lines import SourceLines
from kbc_iac.kinds.vault.content import VARIABLES, Variable
from kbc_iac.model.desired import Resource
from kbc_iac.model.secrets import secret_name
from kbc_iac.model.storage_ids import VAULT, vault_key
from kbc_iac.templates.address_book import AddressBook, Definition, RefTarget
from kbc_iac.templates.expandable_lists import FileLayout

_KEY = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_KEY_HINT = "start with a letter, and use only the letters A to Z, digits, _ and -; a secret needs no # here"


class VaultForm(ResourceForm):
    """Project-wide variables of the vault."""

    kind: Literal["vault"]
    variables: dict[str, str] = Field(
        description="Jobs read them as {{ vault.KEY }}. A ${secret.NAME} is stored encrypted."
    )


def _register_ids(file: Definition, form: VaultForm, book: AddressBook) -> None:
    for name in form.variables:
        path = (VARIABLES, name)
        if _KEY.fullmatch(name):
            book.add(Definition(file.address.part(*path), file.report, path), RefTarget(vault_key(name)), ())
        else:
            file.report.error(path, "invalid-name", f'"{name}" cannot be a key in the vault', _KEY_HINT)
            file.report.is_usable = False


def _compile(file: ResourceFile, form: VaultForm, book: AddressBook) -> list[Resource]:
    if form.ignore:
        hint = "remove `ignore`; a variable that is not in the file is left alone"
        file.report.error(("ignore",), "invalid-pointer", "a vault file has nothing to ignore", hint)
        return []
    resources: list[Resource] = []
    for name, value in form.variables.items():
        address = file.address.part(VARIABLES, name)
        variable = Variable.of(book[address].id, value, is_secret=secret_name(value) is not None)
        lines = SourceLines(file.report, {(): (VARIABLES, name)})
        resources.append(Resource(address, variable, lines, file.report.document.file))
    return resources


_LAYOUT = FileLayout(user_named=(VARIABLES,), secret_fields=(VARIABLES,))
FILE_KIND = FileKind(VAULT, VaultForm, _register_ids, _compile, _LAYOUT)
