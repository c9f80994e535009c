"""Site memory learns from each render which of a site's other pages need one, and in which engine.

`page_kinds` reduces a page to its traits, such as its scripts and empty containers. Pages with the same traits are
of one kind. `findings` works out what a render showed, and `evidence` keeps that for each kind. From the evidence,
`policy` decides whether to render a page, and `ladder` chooses the engine.

`notes` follow a page from its decision to its second look, which is the later question of whether it was right to
leave it static. `audits` and `scores` keep the figures for the report and for `recall=`.

`site_memory` ties all this to a `store`, which `sqlite_store` implements for a file and `valkey/` for many
machines. `old_versions` upgrades the files of earlier releases.
"""

from jsgate.decision import Observation
from jsgate.memory.audits import MemoryReport
from jsgate.memory.site_memory import SiteMemory

__all__ = ["MemoryReport", "Observation", "SiteMemory"]
