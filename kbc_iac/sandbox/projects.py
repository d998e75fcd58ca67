"""Stores the sandbox's projects and branches. Everything inside one is stored under its `data` path."""

from collections.abc import Sequence
from dataclasses import dataclass

from kbc_iac.sandbox.errors import SandboxError
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.timestamps_and_ids import timestamp

NO_BUCKET_PREFIX = "disable-legacy-bucket-prefix"


@dataclass(frozen=True)
class Branch:
    id: int
    is_default: bool
    data: Node


@dataclass(frozen=True)
class Project:
    id: int
    name: str
    features: Sequence[str]
    default_branch_id: int
    data: Node
    backend: str = "snowflake"
    organization: int = 1

    @classmethod
    def open(cls, root: Node, project_id: int) -> "Project":
        stored = (root / "project" / project_id).get()
        if stored is None:
            raise SandboxError(f"The sandbox has no project {project_id}.")
        return cls(**stored, data=root / "project" / project_id)

    @property
    def is_protected(self) -> bool:
        return "protected-default-branch" in self.features

    @property
    def branches(self) -> Node:
        return self.data / "branches"

    def branch(self, branch_id: str | int = "default") -> Branch:
        number = self.default_branch_id if branch_id == "default" else self.branch_detail(branch_id)["id"]
        return Branch(number, number == self.default_branch_id, self.data / "branch" / number)

    def branch_detail(self, branch_id: str | int) -> Document:
        node = self.branches / (self.default_branch_id if branch_id == "default" else branch_id)
        return node.require(f'Branch "{branch_id}"', "notFound")

    def add_branch(self, branch_id: int, name: str, description: str, creator: Document | None) -> Document:
        detail = {
            "id": branch_id,
            "name": name,
            "description": description,
            "created": timestamp(),
            "isDefault": branch_id == self.default_branch_id,
            "creatorToken": creator or [],
        }
        (self.branches / branch_id).put(detail)
        return detail


def stack_features(root: Node) -> list[str]:
    """Returns the features of the whole stack. The sandbox has such a feature as soon as any project is given it."""
    is_on = any(NO_BUCKET_PREFIX in stored["features"] for stored in (root / "project").children())
    return [NO_BUCKET_PREFIX] if is_on else []


def organization_projects(root: Node, organization: int) -> list[Project]:
    projects = [Project.open(root, stored["id"]) for stored in (root / "project").children()]
    return [project for project in projects if project.organization == organization]


def put_project(
    root: Node, project_id: int, name: str, features: Sequence[str], **settings: str | int
) -> None:
    """Creates the project, or updates an existing one. `settings` are its `backend` and its `organization`."""
    node = root / "project" / project_id
    existing = node.get()
    branch_id = existing["default_branch_id"] if existing else root.next_id()
    stored = {"id": project_id, "name": name, "features": list(features), "default_branch_id": branch_id}
    node.put({**stored, **settings})
    if not existing:
        Project.open(root, project_id).add_branch(branch_id, "Main", "", None)
