"""What the sandbox stores about a bucket."""

from dataclasses import dataclass, field

from kbc_iac.sandbox.sqlite_store import Document

_BRANCH_STAMP = ("system", "KBC.createdBy.branch.id")


@dataclass(kw_only=True)
class Bucket:
    id: str
    display_name: str
    backend: str
    created: str
    description: str = ""
    color: str | None = None
    metadata: list[Document] = field(default_factory=list)
    sharing: str | None = None
    audience: Document = field(default_factory=dict)  # the "projects" or "users" that it is shared with
    # The "project" and "bucket" of each link to this bucket.
    links: list[Document] = field(default_factory=list)
    source: Document | None = None  # the "project" and "bucket" that this bucket is a link to

    @classmethod
    def from_stored(cls, stored: Document) -> "Bucket":
        if "displayName" not in stored:
            return cls(**stored)
        # Earlier releases stored the API's reply.
        same = {name: stored[name] for name in ("id", "backend", "created", "description")}
        return cls(**same, display_name=stored["displayName"])

    @property
    def stage(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        return self.id.partition(".")[2]

    @property
    def stamped_branch(self) -> str | None:
        """The id of the branch whose job made this bucket, if the metadata names one."""
        stamps = (entry for entry in self.metadata if (entry["provider"], entry["key"]) == _BRANCH_STAMP)
        return next((entry["value"] for entry in stamps), None)
