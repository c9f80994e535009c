"""The tables of a memory file. A new file goes through the same steps as an old one."""

from sqlite3 import Connection

from jsgate.errors import InputError
from jsgate.memory.checks import FIRST_CREDIT

_APPLICATION_ID = int.from_bytes(b"jsgm")

_VERSION_1 = (
    "CREATE TABLE places (key INTEGER PRIMARY KEY, observed REAL, needed REAL)",
    # Audits that were asked for and not yet reported, with the chance that each had of being drawn.
    "CREATE TABLE open_audits (id INTEGER PRIMARY KEY, url INTEGER, chance REAL)",
    "CREATE INDEX open_audits_by_url ON open_audits (url)",
    """CREATE TABLE totals (
        clock INTEGER DEFAULT 0, observations INTEGER DEFAULT 0, called_static INTEGER DEFAULT 0,
        audits INTEGER DEFAULT 0, answered INTEGER DEFAULT 0, caught INTEGER DEFAULT 0,
        weight REAL DEFAULT 0, weight_squared REAL DEFAULT 0, weight_caught REAL DEFAULT 0)""",
    "INSERT INTO totals DEFAULT VALUES",
    f"PRAGMA application_id = {_APPLICATION_ID}",
)
_VERSION_2 = (
    # What renders showed is kept, and what the model had expected of them is not.
    "CREATE TABLE version_1_renders (key INTEGER PRIMARY KEY, observed REAL, needed REAL)",
    "INSERT INTO version_1_renders SELECT key, observed, needed FROM places WHERE observed > 0",
    "DROP TABLE places",
    # `revision` is the clock of the last change, for workers' caches and for eviction.
    "CREATE TABLE sites (key INTEGER PRIMARY KEY, revision INTEGER, entries INTEGER, evidence TEXT, owners TEXT)",
    "CREATE INDEX sites_by_revision ON sites (revision)",
    # Pages left static, for a second look. `counted` is 0 where audits were off.
    """CREATE TABLE static_pages (
        url INTEGER PRIMARY KEY, number INTEGER, counted INTEGER, site INTEGER, sketch BLOB)""",
    "CREATE TABLE open_checks (url INTEGER PRIMARY KEY, site INTEGER, kind INTEGER, expires REAL)",
    "CREATE TABLE traffic (id INTEGER PRIMARY KEY, model TEXT UNIQUE, counts TEXT)",
    "ALTER TABLE open_audits ADD COLUMN repeat INTEGER DEFAULT 0",
    *(
        f"ALTER TABLE totals ADD COLUMN {name} INTEGER DEFAULT 0"
        for name in ("entries", "listed", "swept", "checks", "found_later")
    ),
    *(
        f"ALTER TABLE totals ADD COLUMN {name} REAL DEFAULT 0"
        for name in ("owed_until", "recent_weight", "recent_caught", "recent_renders", "recent_wasted")
    ),
    f"ALTER TABLE totals ADD COLUMN check_credit INTEGER DEFAULT {FIRST_CREDIT}",
    # With this, the commonest write is a single statement.
    """CREATE TRIGGER listed AFTER INSERT ON static_pages BEGIN
        UPDATE totals SET listed = listed + 1, called_static = called_static + new.counted; END""",
)
_STEPS = (_VERSION_1, _VERSION_2)
FORMAT_VERSION = len(_STEPS)


def version_of(db: Connection, name: str) -> int:
    """0 for an empty file. Raises for one that this release must leave alone."""
    if not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return 0
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{name} is a database, but not jsgate's site memory")
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} is site memory of version {version}, and this release reads "
            f"version {FORMAT_VERSION}; upgrade jsgate"
        )
    return version


def upgrade(db: Connection, name: str) -> None:
    with db:
        db.execute("BEGIN IMMEDIATE")
        # Another worker may have done it while this one waited.
        for step in _STEPS[version_of(db, name) :]:
            for statement in step:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
