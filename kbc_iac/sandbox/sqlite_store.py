"""Stores JSON documents in SQLite, each under a path such as `project / 1 / triggers / 105`."""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kbc_iac.sandbox.errors import ApiError, SandboxError

Document = dict[str, Any]

FORMAT = 1  # increase this only if the documents of an earlier release can no longer be read
_APPLICATION_ID = int.from_bytes(b"KBCs")
_LOCK_WAIT_SECONDS = 60
_START_AGAIN = "Move or delete the file to start with an empty sandbox."
_IS_UNDER = "path > :path AND path < :path || '~'"


@dataclass(frozen=True)
class Node:
    """A path in the tree of documents, such as `root / "project" / 1`. Valid only until its transaction ends."""

    db: sqlite3.Connection
    path: str = ""

    def __truediv__(self, name: str | int) -> "Node":
        # Each name is quoted, so that the path of "ab" does not start with the path of "a".
        return Node(self.db, self.path + json.dumps(str(name)))

    def get(self) -> Document | None:
        row = self.db.execute("SELECT body FROM documents WHERE path = ?", [self.path]).fetchone()
        return json.loads(row[0]) if row else None

    def require(self, name: str, code: str | None = None) -> Document:
        """Returns the document at this path, or raises a 404 such as "Job 5 not found" if there is none."""
        document = self.get()
        if document is None:
            raise ApiError(404, f"{name} not found.", code)
        return document

    def put(self, document: Document) -> None:
        query = "INSERT INTO documents VALUES (?, ?) ON CONFLICT (path) DO UPDATE SET body = excluded.body"
        self.db.execute(query, [self.path, json.dumps(document, separators=(",", ":"))])

    def all(self, containing: str = "") -> list[Document]:
        """Returns the documents under this path, oldest first. `containing` keeps only those with that JSON text."""
        query = f"SELECT body FROM documents WHERE {_IS_UNDER} AND instr(body, :text) ORDER BY rowid"
        rows = self.db.execute(query, {"path": self.path, "text": containing})
        return [json.loads(body) for (body,) in rows]

    def starting_with(self, prefix: str) -> list[Document]:
        """Returns the documents under this path whose name starts with `prefix`, oldest first."""
        return Node(self.db, (self / prefix).path.removesuffix('"')).all()

    def children(self) -> list[Document]:
        """Returns the documents directly under this path, without reading the many that may be under those."""
        query = "SELECT path, body FROM documents WHERE path > ? AND path < ? ORDER BY path LIMIT 1"
        found, after = [], self.path
        while row := self.db.execute(query, [after, self.path + "~"]).fetchone():
            found.append(json.loads(row[1]))
            after = row[0] + "~"
        return found

    def select(self, *fields: str) -> list[Document]:
        """Returns only the given fields of each document under this path, oldest first. Give at least two fields."""
        paths = ", ".join(f"'$.{field}'" for field in fields)
        query = f"SELECT json_extract(body, {paths}) FROM documents WHERE {_IS_UNDER} ORDER BY rowid"
        rows = self.db.execute(query, {"path": self.path})
        return [dict(zip(fields, json.loads(values), strict=True)) for (values,) in rows]

    def delete(self) -> None:
        """Deletes the document at this path and all documents under it."""
        self.db.execute(f"DELETE FROM documents WHERE path = :path OR ({_IS_UNDER})", {"path": self.path})

    def next_id(self) -> int:
        """Returns a number that this sandbox has never used as an id."""
        counter = Node(self.db) / "counter"
        number: int = (counter.get() or {"last": 100})["last"] + 1
        counter.put({"last": number})
        return number

    @contextmanager
    def savepoint(self, *, keep: bool = True) -> Iterator[None]:
        """Undoes the writes of a block that raises an `ApiError`, and lets the transaction go on.

        With `keep=False` they are undone in any case.
        """
        self.db.execute("SAVEPOINT block")
        try:
            yield
        except ApiError:
            self._end_savepoint(keep=False)
            raise
        self._end_savepoint(keep=keep)

    def _end_savepoint(self, *, keep: bool) -> None:
        if not keep:
            self.db.execute("ROLLBACK TO block")
        self.db.execute("RELEASE block")


class Store:
    """The sandbox's SQLite database, which threads and processes can share. `seed` fills a new database."""

    def __init__(self, path: Path | None, seed: Callable[[Node], None]) -> None:
        self._location = str(path.absolute()) if path else ":memory:"
        self._lock = threading.Lock()
        with self._as_sandbox_errors():
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                self._location, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare(seed)
        except SandboxError:
            self.close()
            raise

    @contextmanager
    def transaction(self) -> Iterator[Node]:
        """Locks the database and yields the root of the tree. An exception rolls back every write."""
        with self._lock, self._as_sandbox_errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield Node(self._db)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _prepare(self, seed: Callable[[Node], None]) -> None:
        with self._as_sandbox_errors():
            # Test data is not worth a disk flush per request. SQLite still recovers if the process is killed.
            self._db.execute("PRAGMA synchronous = OFF")
        with self.transaction() as root:
            if self._pragma("schema_version") == 0:
                self._db.execute("CREATE TABLE documents (path TEXT PRIMARY KEY, body TEXT NOT NULL)")
                self._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {FORMAT}")
                seed(root)
            else:
                self._check_file()

    def _check_file(self) -> None:
        if self._pragma("application_id") != _APPLICATION_ID:
            raise SandboxError(f"{self._location} is a database, but not a sandbox. {_START_AGAIN}")
        file_format = self._pragma("user_version")
        if file_format != FORMAT:
            hint = "Upgrade kbc-iac to open it." if file_format > FORMAT else _START_AGAIN
            problem = f"has sandbox format {file_format}; this kbc-iac reads format {FORMAT}"
            raise SandboxError(f"{self._location} {problem}. {hint}")
        if self._pragma("quick_check") != "ok":
            raise self._damaged()

    def _pragma(self, name: str) -> Any:
        return self._db.execute(f"PRAGMA {name}").fetchone()[0]

    def _damaged(self) -> SandboxError:
        return SandboxError(f"{self._location} is damaged or is not a sandbox file. {_START_AGAIN}")

    @contextmanager
    def _as_sandbox_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError, sqlite3.ProgrammingError) as error:
            raise SandboxError(f"Cannot use the sandbox at {self._location}: {error}") from error
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise self._damaged() from error
