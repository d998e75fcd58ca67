"""JSON documents in SQLite, addressed by path."""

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

FORMAT = 1  # raise it whenever a stored path or document changes shape
_APPLICATION_ID = int.from_bytes(b"KBCs")
_LOCK_WAIT_SECONDS = 60
_START_AGAIN = "Move or delete the file to start with an empty sandbox."
_BELOW = "path > :path AND path < :path || '~'"


@dataclass(frozen=True)
class Node:
    """A place in the tree of documents: `root / "branch" / 7`. Usable inside its transaction only."""

    db: sqlite3.Connection
    path: str = ""

    def __truediv__(self, name: str | int) -> "Node":
        # Quoted, so that no name can be taken for the start of another.
        return Node(self.db, self.path + json.dumps(str(name)))

    def get(self) -> Document | None:
        row = self.db.execute("SELECT body FROM documents WHERE path = ?", [self.path]).fetchone()
        return json.loads(row[0]) if row else None

    def require(self, name: str, code: str | None = None) -> Document:
        """The document here, or a 404 that calls it `name`."""
        document = self.get()
        if document is None:
            raise ApiError(404, f"{name} not found.", code)
        return document

    def put(self, document: Document) -> None:
        self.db.execute(
            "INSERT INTO documents VALUES (?, ?) ON CONFLICT (path) DO UPDATE SET body = excluded.body",
            [self.path, json.dumps(document, separators=(",", ":"))],
        )

    def all(self, mentioning: str = "") -> list[Document]:
        """Every document below this place, oldest first. Searching their text is far quicker than reading them."""
        query = f"SELECT body FROM documents WHERE {_BELOW} AND instr(body, :text) ORDER BY rowid"
        return [
            json.loads(body) for (body,) in self.db.execute(query, {"path": self.path, "text": mentioning})
        ]

    def outlines(self, *fields: str) -> list[Document]:
        """Like `all`, but only two or more of their fields are read."""
        paths = ", ".join(f"'$.{field}'" for field in fields)
        query = f"SELECT json_extract(body, {paths}) FROM documents WHERE {_BELOW} ORDER BY rowid"
        rows = self.db.execute(query, {"path": self.path})
        return [dict(zip(fields, json.loads(values), strict=True)) for (values,) in rows]

    def delete(self) -> None:
        """Remove the document here and everything below it."""
        self.db.execute(f"DELETE FROM documents WHERE path = :path OR ({_BELOW})", {"path": self.path})

    def next_id(self) -> int:
        """A number that this sandbox has not given out before."""
        counter = Node(self.db) / "counter"
        number: int = (counter.get() or {"last": 100})["last"] + 1
        counter.put({"last": number})
        return number


class Store:
    """One database, shared by threads and processes. `seed` fills it if it is new."""

    def __init__(self, path: Path | None, seed: Callable[[Node], None]) -> None:
        self._location = str(path.absolute()) if path else ":memory:"
        self._lock = threading.Lock()
        with self._explained():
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
        """The root of the tree, held alone. An exception undoes every write."""
        with self._lock, self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield Node(self._db)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _prepare(self, seed: Callable[[Node], None]) -> None:
        with self._explained():
            # The journal still covers a killed process; rehearsal data is not worth a disk flush per request.
            self._db.execute("PRAGMA synchronous = OFF")
        with self.transaction() as root:
            if self._pragma("schema_version") == 0:
                self._db.execute("CREATE TABLE documents (path TEXT PRIMARY KEY, body TEXT NOT NULL)")
                self._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {FORMAT}")
                seed(root)
            else:
                self._check()

    def _check(self) -> None:
        if self._pragma("application_id") != _APPLICATION_ID:
            raise SandboxError(f"{self._location} is a database, but not a sandbox. {_START_AGAIN}")
        found = self._pragma("user_version")
        if found != FORMAT:
            way_out = "Upgrade kbc-iac to open it." if found > FORMAT else _START_AGAIN
            raise SandboxError(
                f"{self._location} has sandbox format {found}; this kbc-iac reads format {FORMAT}. {way_out}"
            )
        if self._pragma("quick_check") != "ok":
            raise self._damaged()

    def _pragma(self, name: str) -> Any:
        return self._db.execute(f"PRAGMA {name}").fetchone()[0]

    def _damaged(self) -> SandboxError:
        return SandboxError(f"{self._location} is damaged or is not a sandbox file. {_START_AGAIN}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError, sqlite3.ProgrammingError) as error:
            raise SandboxError(f"Cannot use the sandbox at {self._location}: {error}") from error
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            raise self._damaged() from error
