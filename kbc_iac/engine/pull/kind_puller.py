"""The interface that `pull` uses for each kind. The defaults suit a resource whose file mirrors its JSON in Keboola."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeAlias

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.kind import Kind
from kbc_iac.engine.plan.kind_rules import Rules
from kbc_iac.engine.pull.decompiled import Decompiled, mark_document
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.engine.pull.safe_unique_names import NewFile, NewFiles, slug
from kbc_iac.keboola.session import Session
from kbc_iac.model.address import Address
from kbc_iac.model.check_findings import Finding
from kbc_iac.model.content import Content, ResourceKey, SameContent
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.json_values import JsonObject, JsonPath, Pointer
from kbc_iac.model.live import Live, LiveResource
from kbc_iac.model.plan import PlanOptions
from kbc_iac.model.pull_notes import PullNote

Keys: TypeAlias = Collection[ResourceKey]


@dataclass(frozen=True)
class PullOptions:
    only: Sequence[str] = ()
    new: bool = False
    as_override: bool = False
    areas: Collection[str] = ()  # those to import, such as "storage"
    as_variables: bool = False


@dataclass
class Puller(Generic[SameContent]):
    """Tells `pull` how to write the resources of one kind to files. Most kinds override only `decompile`."""

    kind: Kind
    directory: Directory
    live: Live[LiveResource[SameContent]]
    session: Session
    options: PullOptions
    problems: list[Diagnostic] = field(default_factory=list)
    paired: Sequence[str] = ()  # describes the twins that it has added to `ids` in `directory`
    waiting: Collection[str] = ()  # the addresses of files that must stay as they are
    texts: Mapping[str, str] = field(default_factory=dict)  # the files that it has rewritten in `directory`

    sections: ClassVar[Sequence[str]] = ()  # these fields come last in a new file, each after a blank line
    spaced_lists: ClassVar[Collection[str]] = ()  # the sections with a blank line between their items

    def __post_init__(self) -> None:
        """Lets a subclass prepare for the pull, by setting any of the fields above."""

    @cached_property
    def rules(self) -> Rules[SameContent]:
        return self.rules_for(self.directory)

    def rules_for(self, directory: Directory) -> Rules[SameContent]:
        return self.kind.rules(directory.desired, self.live, PlanOptions())

    def command(self, name: str, *arguments: str) -> str:
        """Returns a command for a hint, for this environment and branch."""
        return hinted_command(self.directory.environment_name, self.live.target, name, *arguments)

    @property
    def files_win(self) -> str:
        return f"run {self.command('apply', '--overwrite-drift')} to make the files win"

    # Selecting

    def without_file(self) -> set[ResourceKey]:
        """Returns the live resources that no file defines."""
        return self.live.resources.keys() - self.directory.desired.resources.keys()

    def skipped(self) -> dict[ResourceKey, str]:
        """Returns the live resources that must not be pulled, each with the reason."""
        return {
            key: f'managed by another directory, whose owner is "{existing.owner}"'
            for key, existing in self.live.resources.items()
            if existing.owner not in (None, self.directory.desired.owner)
        }

    def uses(self, content: SameContent, contents: Mapping[ResourceKey, Content]) -> set[ResourceKey]:
        """Returns the resources that this resource links to, or whose output it reads."""
        targets = (link.target for link in self.kind.links(content, contents))
        return {*targets, *self.rules.producers(content)}

    def pulled_with(self, content: SameContent, live: Mapping[ResourceKey, Content]) -> set[ResourceKey]:
        """Returns the resources that `--only` pulls along with this one."""
        return self.uses(content, live)

    # Merging

    def outside_versions(self, existing: Any) -> Iterable[SameContent]:
        """Yields the versions of a resource that were made outside kbc-iac since the last apply, newest first."""
        return ()

    def deleted_outside(self, resource: Resource[SameContent]) -> LiveResource[SameContent] | None:
        return self.rules.deleted_outside(resource.content.key)

    def apply_settings(self, resource: Any, content: SameContent) -> tuple[SameContent, list[Diagnostic]]:
        """Applies this environment's settings to pulled content. Also returns a conflict for each value they change."""
        return content, []

    def unused_parts(self, before: ResourceIndex, merged: Mapping[ResourceKey, Any]) -> Iterable[ResourceKey]:
        """Yields the parts to remove from a file because its resource no longer uses them after the pull."""
        return ()

    def files_removed_with(self, key: ResourceKey, address: Address) -> Iterable[str]:
        """Yields the files to remove along with a deleted resource's own file and code, such as its tests."""
        return ()

    # Importing

    def to_import(self, key: ResourceKey) -> SameContent:
        """Returns the live resource, without whatever a new file should leave out."""
        return self.live.resources[key].content

    def suggest_file(self, content: SameContent) -> NewFile:
        return NewFile(self.kind.name, slug(content.name) or self.kind.name, folders=[self.kind.name])

    def likely_address(self, content: SameContent) -> Address:
        """Returns the address that a resource would get if it were imported, so that `--only` can match it."""
        return Address.of_file(*self.suggest_file(content)[:2])

    def place(self, keys: Sequence[ResourceKey], files: NewFiles, editable: Keys, raw: Keys) -> None:
        """Chooses a file and an address for each imported resource. A kind may put a part into its owner's file."""
        for key in keys:
            files.add(key, self.suggest_file(files.index.contents[key]))

    def new_file_options(self, key: ResourceKey) -> tuple[JsonObject, list[Pointer]]:
        """Returns the kbc-iac options for a new file: fields such as `protect`, and the paths for its `ignore`."""
        record = self.live.resources[key].record
        return {"protect": True} if record and record.protect else {}, []

    # Writing

    def decompile(self, address: Address, index: ResourceIndex) -> Decompiled:
        """Converts a resource from Keboola's JSON to the data of its file: the inverse of compiling.

        For an existing file, `pull` decompiles the old and the new resource, and writes only the difference.
        """
        content = index.contents[index.keys[address]]
        document = mark_document(content, self.kind.links(content, index.contents), index)
        return {"kind": address.kind, "id": content.key.id, **document}

    def part_keys(self, content: SameContent, address: Address) -> tuple[str, dict[str, str]]:
        """Returns the name of a resource's list of parts, such as "rows", and the key of each part by its id."""
        return "", {}

    def secret_words(self, content: SameContent, path: JsonPath, index: ResourceIndex) -> list[str]:
        """Returns the words that follow the resource's key in the name of a new secret, such as ["#password"]."""
        return [str(path[-1])]

    def reference_inserter(self, index: ResourceIndex) -> Callable[[str], str]:
        """Returns a function that writes `${ref.…}` for the ids that occur inside a text."""
        return str

    # Reporting

    def findings(self, desired: Desired) -> Iterable[tuple[Resource, Finding]]:
        """Runs this kind's checks. If a finding is new after the pull, `pull` adds its code to the file's `allow`."""
        return ()

    def report(self, after: Directory) -> Mapping[str, Iterable[str]]:
        """Returns extra sections for `pull` to print, each as a title and its lines."""
        return {}

    def note(self, key: ResourceKey, pulled: SameContent, after: Directory) -> PullNote | None:
        """Returns the entry to store in kbc-iac.pulled for a resource that was just pulled, if it needs one."""
        return None
