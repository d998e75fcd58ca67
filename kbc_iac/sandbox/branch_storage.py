"""Finds, saves and drops the buckets and tables of one branch, following aliases and links."""

from collections.abc import Iterator
from dataclasses import dataclass

from kbc_iac.sandbox.projects import Branch, Project
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.stored_buckets import Bucket
from kbc_iac.sandbox.stored_tables import Alias, Column, Table
from kbc_iac.sandbox.timestamps_and_ids import timestamp, timestamp_after


@dataclass(frozen=True)
class Storage:
    root: Node
    project: Project
    branch: Branch

    @classmethod
    def production(cls, root: Node, project_id: int) -> "Storage":
        project = Project.open(root, project_id)
        return cls(root, project, project.branch())

    def buckets(self) -> list[Bucket]:
        return [Bucket.from_stored(stored) for stored in (self.branch.data / "buckets").all()]

    def bucket(self, bucket_id: str) -> Bucket | None:
        stored = (self.branch.data / "buckets" / bucket_id).get()
        return Bucket.from_stored(stored) if stored else None

    def follow(self, link: Document) -> tuple["Storage", Bucket]:
        """Returns the bucket at one end of a link, and the storage that holds it."""
        storage = Storage.production(self.root, link["project"])
        stored = (storage.branch.data / "buckets" / link["bucket"]).require("The linked bucket")
        return storage, Bucket.from_stored(stored)

    def save_bucket(self, bucket: Bucket) -> None:
        (self.branch.data / "buckets" / bucket.id).put(vars(bucket))

    def drop_bucket(self, bucket: Bucket) -> None:
        """Drops the bucket with its tables, their aliases, and the links to it."""
        while bucket.links:
            storage, linked = self.follow(bucket.links.pop())
            storage.drop_bucket(linked)
        for view in self.tables(bucket):
            view.drop()
        if bucket.source:
            storage, source = self.follow(bucket.source)
            source.links.remove({"project": self.project.id, "bucket": bucket.id})
            storage.save_bucket(source)
        self.remove("buckets", bucket.id, bucket.created)

    def tables(self, bucket: Bucket) -> list["TableView"]:
        if bucket.source:
            storage, source = self.follow(bucket.source)
            return [view.linked_into(self, bucket) for view in storage.tables(source) if view.is_shareable]
        stored = (self.branch.data / "tables").starting_with(f"{bucket.id}.")
        return [self.view(bucket, Table.from_stored(table)) for table in stored]

    def table(self, table_id: str) -> "TableView | None":
        bucket_id, _, name = table_id.rpartition(".")
        bucket = self.bucket(bucket_id)
        if bucket and bucket.source:
            storage, source = self.follow(bucket.source)
            view = storage.table(f"{source.id}.{name}")
            return view.linked_into(self, bucket) if view and view.is_shareable else None
        stored = (self.branch.data / "tables" / table_id).get()
        return self.view(bucket, Table.from_stored(stored)) if bucket and stored else None

    def view(self, bucket: Bucket, table: Table) -> "TableView":
        return TableView(self, bucket, table, self.table(table.alias.source) if table.alias else None)

    def aliases_of(self, table_id: str) -> list["TableView"]:
        stored = (self.branch.data / "aliases" / table_id).all()
        return [view for alias in stored if (view := self.table(alias["id"]))]

    def creation_time(self, object_id: str) -> str:
        """Returns the time now, or a later one if a dropped bucket or table with this id had the same second."""
        dropped = (self.branch.data / "dropped" / object_id).get()
        return timestamp_after(dropped["created"]) if dropped else timestamp()

    def remove(self, collection: str, object_id: str, created: str) -> None:
        (self.branch.data / collection / object_id).delete()
        (self.branch.data / "dropped" / object_id).put({"created": created})


@dataclass(frozen=True)
class TableView:
    """A table in its place. `source` is the table that an alias, or a table of a linked bucket, shows."""

    storage: Storage
    bucket: Bucket
    table: Table
    source: "TableView | None"

    @property
    def origin(self) -> Table:
        """The table that holds the data, the key and the types."""
        return self.source.origin if self.source else self.table

    @property
    def columns(self) -> list[Column]:
        if self.source is None:
            return self.table.columns
        by_name = {column.name: column for column in self.source.columns}
        listed = self.table.alias.columns if self.table.alias else None
        return [by_name[name] for name in listed or by_name]

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_shareable(self) -> bool:
        return self.table.alias is None or self.table.alias.columns is None

    @property
    def is_filtered(self) -> bool:
        has_filter = bool(self.table.alias and self.table.alias.filter)
        return has_filter or (self.source is not None and self.source.is_filtered)

    @property
    def rows_node(self) -> Node:
        return self.storage.branch.data / "rows" / self.table.id

    def linked_into(self, storage: Storage, link: Bucket) -> "TableView":
        """Returns this table as a linked bucket shows it. Such a table is never stored."""
        table = Table(
            id=f"{link.id}.{self.table.name}",
            display_name=self.table.display_name,
            created=max(link.created, self.table.created),
            metadata=self.table.metadata,
            alias=Alias(self.table.id),
        )
        return TableView(storage, link, table, self)

    def dependents(self) -> Iterator["TableView"]:
        """Yields every alias and linked table that shows this table, at any depth and in any project."""
        direct = self.storage.aliases_of(self.table.id)
        if self.is_shareable:
            direct += [self.linked_into(*self.storage.follow(link)) for link in self.bucket.links]
        for view in direct:
            yield view
            yield from view.dependents()

    def save(self) -> None:
        (self.storage.branch.data / "tables" / self.table.id).put(self.table.to_stored())
        if alias := self.table.alias:
            (self.storage.branch.data / "aliases" / alias.source / self.table.id).put({"id": self.table.id})

    def drop(self) -> None:
        """Drops the table and all that show it."""
        for view in [self, *self.dependents()]:
            if alias := view.table.alias:
                (view.storage.branch.data / "aliases" / alias.source / view.table.id).delete()
            view.rows_node.delete()
            view.storage.remove("tables", view.table.id, view.table.created)
