"""course.db: all that the grader remembers and that nbgrader's gradebook has no place for."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from autograder.course import Course
from autograder.course.files import write_whole
from autograder.errors import CourseError

VERSION = 1
WAIT_SECONDS = 10  # for another program, such as formgrader, to finish writing
GRADEBOOK_IF_DAMAGED = (
    "Move it out of the course, and keep it. The next run then makes a new one, with all the hand "
    "marks, comments and due dates that were there at the last run."
)
_SCHEMA = f"""
CREATE TABLE facts (kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, name));
CREATE TABLE notebooks (name TEXT PRIMARY KEY, content BLOB NOT NULL);
PRAGMA user_version = {VERSION};
"""


class Store:
    """Facts as JSON, by kind and name, and each notebook that was handed in, by its digest."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def get(self, kind: str, name: str, default: Any = None) -> Any:
        query = "SELECT value FROM facts WHERE kind = ? AND name = ?"
        row = self.connection.execute(query, (kind, name)).fetchone()
        return json.loads(row[0]) if row else default

    def all(self, kind: str) -> dict[str, Any]:
        query = "SELECT name, value FROM facts WHERE kind = ? ORDER BY rowid"
        rows = self.connection.execute(query, (kind,))
        return {name: json.loads(value) for name, value in rows}

    def put(self, kind: str, name: str, value: object) -> None:
        self.put_all(kind, {name: value})

    def put_all(self, kind: str, values: Mapping[str, object]) -> None:
        with self.transaction():
            self.connection.executemany(
                "INSERT INTO facts VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
                "SET value = excluded.value WHERE value != excluded.value",
                [(kind, name, json.dumps(value, default=str)) for name, value in values.items()],
            )

    def delete(self, kind: str, *names: str) -> None:
        with self.transaction():
            query = "DELETE FROM facts WHERE kind = ? AND name = ?"
            self.connection.executemany(query, [(kind, name) for name in names])

    def notebook(self, name: str) -> bytes:
        query = "SELECT content FROM notebooks WHERE name = ?"
        return zlib.decompress(self.connection.execute(query, (name,)).fetchone()[0])

    def add_notebooks(self, compressed: Mapping[str, bytes]) -> None:
        query = "INSERT OR IGNORE INTO notebooks VALUES (?, ?)"
        self.connection.executemany(query, compressed.items())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written inside is kept, or none of it. One inside another joins it."""
        if self.connection.in_transaction:
            yield
            return
        self.connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.connection.execute("COMMIT")
        finally:
            self.connection.rollback()


@contextmanager
def open_store(course: Course) -> Iterator[Store]:
    """The course's store, made if need be. A write outside a transaction is kept at once."""
    advice = (
        f"Move it out of the course. The next run then starts from the copy in {course.backups}, "
        "which is made at the end of each run."
    )
    if course.store.exists() and not course.store.stat().st_size:
        raise CourseError(f"{course.store} is empty: a copy may have failed. {advice}")
    if not course.store.exists():
        with closing(sqlite3.connect(":memory:")) as fresh:
            fresh.executescript(_SCHEMA)
            write_whole(course.store, fresh.serialize())
    with connect(course.store, advice) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise CourseError(
                f"{course.store} was written by a newer autograder. Upgrade this one."
            )
        yield Store(connection)


def back_up(course: Course, store: Store) -> None:
    """Copy the store if this run changed it. A damaged one never takes a sound copy's place."""
    copy, connection = course.backups / course.store.name, store.connection
    is_due = connection.total_changes or not copy.exists()
    if is_due and connection.execute("PRAGMA quick_check").fetchone() == ("ok",):
        draft = copy.with_suffix(".draft")
        draft.parent.mkdir(exist_ok=True)
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as target:
            connection.backup(target)
        draft.replace(copy)


@contextmanager
def connect(path: Path, if_damaged: str) -> Iterator[sqlite3.Connection]:
    """A connection whose failures reach the instructor with their true cause."""

    class Explained(sqlite3.Connection):
        """Names its own file in an error, although two databases are open at once."""

        def execute(self, *arguments: Any) -> sqlite3.Cursor:
            with explained(path, if_damaged):
                return super().execute(*arguments)

        def executemany(self, *arguments: Any) -> sqlite3.Cursor:
            with explained(path, if_damaged):
                return super().executemany(*arguments)

    with (
        explained(path, if_damaged),
        closing(
            sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None, factory=Explained)
        ) as connection,
    ):
        yield connection


@contextmanager
def explained(path: Path, if_damaged: str) -> Iterator[None]:
    """Turn SQLite's errors into ones that say what to do."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        unwritable = "Check that the disk has room and that you may write there, and run it again."
        in_use = "Another program is writing to it. Close that program, and run the command again."
        advice = {
            **dict.fromkeys(["BUSY", "LOCKED"], f"{in_use} Nothing is lost."),
            **dict.fromkeys(["FULL", "IOERR", "READONLY", "CANTOPEN"], unwritable),
            **dict.fromkeys(["CORRUPT", "NOTADB"], f"It is damaged. {if_damaged}"),
        }.get(getattr(error, "sqlite_errorname", "_").split("_")[1], "")
        raise CourseError(f"Cannot use {path}: {error}. {advice}".strip()) from error
