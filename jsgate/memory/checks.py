"""Checks in flight, which workers share so that they do not all render the same kind of page."""

import time
from array import array
from sqlite3 import Connection
from zlib import crc32

from jsgate.memory.page_kinds import Sketch

EXPIRY_SECONDS = 120
MOST_PER_SITE = 4
# Each check takes one credit and only a reported render gives some back, so that a caller who
# reports none soon gets no more checks.
FIRST_CREDIT = 16
_CREDIT_PER_RENDER = 2
_MOST_CREDIT = 200


def is_free(db: Connection, page: Sketch) -> bool:
    """Whether a check of this page may start. A site's first check goes alone, since it may settle the rest."""
    credit, known, on_site, of_kind = db.execute(
        """SELECT (SELECT check_credit FROM totals), EXISTS (SELECT 1 FROM sites WHERE key = :site),
        count(*), total(kind = :kind) FROM open_checks WHERE site = :site AND expires > :now""",
        {"site": page.site, "kind": _kind_key(page), "now": time.time()},
    ).fetchone()
    return bool(credit > 0 and on_site < (MOST_PER_SITE if known else 1) and not of_kind)


def start(db: Connection, page: Sketch) -> None:
    now = time.time()
    db.execute("DELETE FROM open_checks WHERE expires <= ?", (now,))
    db.execute(
        "INSERT OR REPLACE INTO open_checks VALUES (?, ?, ?, ?)",
        (page.url, page.site, _kind_key(page), now + EXPIRY_SECONDS),
    )
    db.execute("UPDATE totals SET checks = checks + 1, check_credit = check_credit - 1")


def end(db: Connection, url: int) -> bool:
    """Whether a check of this page was in flight."""
    return db.execute("DELETE FROM open_checks WHERE url = ?", (url,)).rowcount > 0


def credit_render(db: Connection) -> None:
    db.execute(
        "UPDATE totals SET check_credit = min(check_credit + ?, ?)", (_CREDIT_PER_RENDER, _MOST_CREDIT)
    )


def _kind_key(page: Sketch) -> int:
    return crc32(array("I", sorted(page.kind)))
