"""Upgrades the memory files of earlier releases to the current tables."""

import json
import re
import struct
import time
from array import array
from sqlite3 import Connection
from urllib.parse import urlsplit

from jsgate.features.html.sites import site_of
from jsgate.features.signals.survey import Survey
from jsgate.memory.evidence import Evidence, KindRecord, Render
from jsgate.memory.notes import Note
from jsgate.memory.page_kinds import SERIAL, Amount, Sketch, bareness, digest
from jsgate.memory.scores import model_number

_TABLES = "places version_1_renders sites static_pages open_checks open_audits traffic totals"
_VERSION_1_BLOCKS = (
    ":is(body, main) > :is(div, main, section, article, header, footer, nav, aside),"
    ":is(div, section, ul, tbody)[id]:empty"
)
_FIRST_NAME = re.compile(r"[A-Za-z_$][\w$.]*")
_VERSION_2_SKETCH = struct.Struct("<d?3f")


def carry_over(db: Connection, version: int) -> None:
    if not version:
        return
    rows = db.execute(
        f"SELECT key, observed, needed FROM {'places' if version == 1 else 'version_1_renders'}"
    )
    sites = {key: Evidence(version_1=counts) for key, *counts in rows if counts[0]}
    totals = db.execute("SELECT * FROM totals")
    counts = dict(zip((name for name, *_ in totals.description), totals.fetchone(), strict=True))
    notes = {}
    if version == 2:
        for key, kinds, owners in db.execute("SELECT key, evidence, owners FROM sites ORDER BY revision"):
            _read_version_2(sites.setdefault(key, Evidence()), json.loads(kinds)[0], json.loads(owners))
        for url, site, packed in db.execute("SELECT url, site, sketch FROM static_pages ORDER BY number"):
            probability, _, *size = _VERSION_2_SKETCH.unpack_from(packed)
            kind = frozenset([*array("I", packed[_VERSION_2_SKETCH.size :]), *bareness(size[1])])
            notes[url] = Note(Sketch(url, site, kind, probability, Amount(*size)), left_static=True)
        for model, text in db.execute("SELECT model, counts FROM traffic ORDER BY id DESC LIMIT 1"):
            figures = json.loads(text)
            counts |= {"model": model_number(model)} | {
                name: figures.pop(name) for name in ("found", "missed")
            }
            counts |= {f"{name} {at}": n for name, bands in figures.items() for at, n in enumerate(bands)}
    for _, url, chance, *repeat in db.execute("SELECT * FROM open_audits"):
        notes[url] = Note(audit=chance, repeat=any(repeat))
    db.executemany(
        "INSERT INTO evidence VALUES (NULL, ?, ?)", ((key, it.to_json()) for key, it in sites.items())
    )
    db.executemany(
        "INSERT INTO notes VALUES (NULL, ?, ?, ?)",
        ((url, note.page and note.page.site, note.to_json()) for url, note in notes.items()),
    )
    db.executemany("INSERT INTO counts VALUES (?, ?)", counts.items())
    for table in _TABLES.split():
        db.execute(f"DROP TABLE IF EXISTS {table}")


def _read_version_2(evidence: Evidence, kinds: list[list], owners: list[list[int]]) -> None:  # type: ignore[type-arg]
    evidence.given = [piece for piece, _ in reversed(owners)]
    for traits, renders, *_ in kinds:
        for url, main_words, _, gain, own in renders:
            record = evidence.kinds.setdefault(
                frozenset(traits + bareness(main_words)), KindRecord(time.time())
            )
            # Version 2 kept only the size of what no other page gave, so the dummy digest 0 stands for that
            # content.
            record.renders.append(Render(url, Amount(*gain), 1, [0] if any(own) else [], []))


def version_1_key(survey: Survey) -> int:
    """The key under which version 1 stored this page's kind.

    A kind's traits cannot be recovered from that digest, so its counts are upgraded only when such a page is next
    seen.
    """
    url = survey.url or ""
    directory, slash, _ = urlsplit(url).path.strip("/").partition("/")
    parts = {f"/{slash and directory}"}
    for script in survey.tree.css("script"):
        address, name = script.attrs.sget("src"), _FIRST_NAME.search(script.text(), endpos=200)
        parts.add(address.partition("?")[0].rpartition("/")[2] if address else name[0] if name else "")
    for block in survey.tree.css(_VERSION_1_BLOCKS):
        parts.add(f"{block.tag}#{block.id or ''}.{block.attrs.sget('class').strip().partition(' ')[0]}")
    return digest(f"{site_of(url)} {' '.join(sorted({SERIAL.sub('', part[:200]) for part in parts}))}")


def version_1_record(old: Evidence, page: Sketch) -> KindRecord | None:
    """Version 1 did not keep the size of a gain, so a render that was needed is assumed to have doubled the page."""
    observed, needed = old.version_1 or (0, 0)
    doubled = Amount(*(max(part, 50) for part in page.size))
    gains = [Amount()] * round(observed - needed) + [doubled] * round(needed)
    renders = [Render(-1, gain, 1, [0] if any(gain) else [], []) for gain in gains]
    return KindRecord(time.time(), renders) if renders else None
