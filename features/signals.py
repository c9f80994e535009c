"""Every signal, declared once: its name, what it means and how it is computed.

Models and tables pick signals by name. Detecting the same thing better keeps the name; a new
meaning or unit takes a new one, and no name is ever removed.
"""

from collections.abc import Callable
from dataclasses import dataclass

from jsgate.features.survey import Survey


@dataclass(frozen=True, slots=True)
class Signal:
    name: str
    meaning: str
    compute: Callable[[Survey], float]


SIGNALS = (
    Signal("words", "Words in the page", lambda p: p.text.words),
    Signal("main_words", "Words of main text", lambda p: p.text.main_words),
    Signal("links", "Links", lambda p: len(p.text.pages)),
    Signal("scripts", "Scripts", lambda p: p.scripts.counts["runnable"]),
    Signal("bundles", "Bundles", lambda p: p.scripts.counts["bundle"]),
    Signal("loader_scripts", "Loader scripts", lambda p: p.scripts.counts["loader"]),
    Signal("inline_writes", "Writes", lambda p: p.scripts.does["write"]),
    Signal("inline_fetches", "Fetches", lambda p: p.scripts.does["fetch"]),
    Signal("best_container", "Best container", lambda p: max(p.containers.scores, default=-3)),
    Signal("containers", "Containers", lambda p: sum(max(0, s - 1.5) for s in p.containers.scores)),
)
