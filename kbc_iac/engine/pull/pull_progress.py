"""What a pull has decided so far. Every stage reads it, and a failed attempt changes it for the next one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.kind_puller import Puller, PullOptions
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, Pointer


class Merge(NamedTuple):
    """The result of merging Keboola's changes into one resource from the files."""

    content: Content | None  # with live ciphers; None if it was deleted outside
    secret_names: Mapping[JsonPath, str | None]  # the names that stay; None keeps the value as it is written
    diagnostics: Sequence[Diagnostic] = ()  # reported only if the merge is written


@dataclass
class FileEdit:
    """All that a pull changes for one resource file. It is made whole, or not at all."""

    address: Address
    key: ResourceKey  # of the file's own resource
    file: str
    is_new: bool
    texts: dict[str, str | None] = field(default_factory=dict)  # by file; None removes the file
    variables: dict[str, Json] = field(default_factory=dict)  # new values for this environment
    sets_inputs: bool = False
    has_copy: bool = False  # whether it changes a module's resource, or one copy of a `for_each`
    accepted_ciphers: list[tuple[str, str]] = field(default_factory=list)  # a secret's name, and a digest
    new_secrets: list[str] = field(default_factory=list)
    blanked: list[Pointer] = field(default_factory=list)  # secrets in places that take no ${secret.NAME}


class PullState:
    def __init__(
        self, directory: Directory, pullers: Mapping[str, Puller[Any]], options: PullOptions
    ) -> None:
        self.directory = directory
        self.as_override = options.as_override
        self.as_variables = options.as_variables
        self.pullers = pullers  # by kind; a kind without a puller is left alone
        resources = directory.desired.resources
        self.resources = {key: resources[key] for key in resources if key.kind in pullers}
        self.live = {key: item for puller in pullers.values() for key, item in puller.live.resources.items()}
        self.sections = [section for puller in pullers.values() for section in puller.sections]
        self.problems = [problem for puller in pullers.values() for problem in puller.problems]
        self.editable: set[ResourceKey] = set()  # the selected resources whose files may change
        self.importing: set[ResourceKey] = set()
        self.removed: set[ResourceKey] = set()  # managed resources that have been taken out of the files
        self.skipped: dict[ResourceKey, str] = {}  # with the reason
        self.unmanaged = 0  # how many more `--new` would import
        self.merges: dict[ResourceKey, Merge] = {}
        self.up_to_date: dict[ResourceKey, Content] = {}  # changed outside, to what their files already say
        self.differences: list[str] = []  # between files and twins; these are shown, and not merged
        # Two fallbacks, for when the better way to write something did not compile to what was meant.
        self.raw: set[ResourceKey] = set()  # these are written without short forms
        self.without_variables: set[str] = set()  # these files' overrides get values in place of variables

    def refuse(self, problems: Sequence[tuple[str, Diagnostic]]) -> None:
        """Records problems to report, and takes the files that they are about out of the pull."""
        refused = {address for address, _ in problems}
        self.editable = {key for key in self.editable if self.resources[key].address.root not in refused}
        self.merges = {key: merge for key, merge in self.merges.items() if key in self.editable}
        self.problems += (problem for _, problem in problems)

    def comparable(self, content: Content) -> JsonObject:
        """Returns a resource in its kind's normal form, without the paths that it ignores."""
        rules = self.pullers[content.key.kind].rules
        return rules.comparable(content, rules.ignored_paths(content.key))

    def part_keys(self, content: Content, address: Address) -> tuple[str, dict[str, str]]:
        return self.pullers[content.key.kind].part_keys(content, address)
