"""Site memory learns from each render which of a site's other pages need one, and in which engine.

`page_kinds` reduces a page to its traits, `evidence` holds what a site's renders showed for each kind of page,
which `findings` reads from each render. `policy` turns that into advice, and `ladder` into a choice of engine.
`notes` follow a page from its decision to its second look. `audits` and `scores` keep the figures for the
report and for `recall=`. `site_memory` ties these to a `store`, which
`sqlite_store` implements for a file and `valkey` for a fleet. `old_versions` upgrades earlier releases' files.
"""

from jsgate.decision import Observation
from jsgate.memory.audits import MemoryReport
from jsgate.memory.site_memory import SiteMemory

__all__ = ["MemoryReport", "Observation", "SiteMemory"]
