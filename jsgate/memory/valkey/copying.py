"""Adds what a memory file holds to a store that may be in use."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from jsgate.errors import InputError
from jsgate.memory.evidence import Evidence
from jsgate.memory.page_kinds import digest
from jsgate.memory.sqlite_store import SqliteStore
from jsgate.memory.store import FAULTS, NOTES_PER_READ, Step, Store
from jsgate.memory.valkey.store import ValkeyStore


def copy_file(path: Path, address: str) -> tuple[int, int]:
    """Copy the file into the store, and return the numbers of sites and pages.

    Where both know a kind or a page, the store's version stays, so copying the same file again changes nothing.
    """
    with closing(ValkeyStore(address)) as store, closing(SqliteStore(path.absolute())) as file:
        try:
            sites = 0
            for site, text in file.all_evidence():
                store.update(site, partial(_merged, text))
                sites += 1
            pages = _copy_notes(file.all_notes(), store)
            _copy_counts(file.counts(), store)
        except FAULTS as error:
            raise InputError(f"cannot copy {path} to {store.name}: {error}") from None
    return sites, pages


def _merged(from_file: str, from_store: str | None) -> str:
    old, new = Evidence.from_json(from_file), Evidence.from_json(from_store)
    given = list(dict.fromkeys(new.given + old.given))
    return Evidence(old.kinds | new.kinds, given, new.version_1 or old.version_1).to_json()


def _copy_notes(rows: Iterable[tuple[int, int, str]], store: Store) -> int:
    pages = 0
    for site, of_site in groupby(rows, key=lambda row: row[0]):
        while notes := {key: text for _, key, text in islice(of_site, NOTES_PER_READ)}:
            known = zip(notes, store.read(site, list(notes))[1], strict=True)
            store.write(site, {key: notes[key] for key, text in known if not text}, {})
            pages += len(notes)
    return pages


def _copy_counts(counts: dict[str, float], store: Store) -> None:
    """Add the file's totals to the store's, once. The store keeps its own counts of the model's scores."""
    present, mark = store.counts(), f"copied:{digest(str(sorted(counts.items())))}"
    if "model" in present:
        counts = {name: value for name, value in counts.items() if " " not in name and name != "model"}
    if mark not in present:
        store.write(0, {}, {name: Step(value) for name, value in counts.items()} | {mark: Step(1)})
