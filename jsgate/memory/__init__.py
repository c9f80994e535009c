"""Site memory: kinds of page, the evidence that renders give, audits, and the file that keeps them."""

from jsgate.decision import Observation
from jsgate.memory.audits import MemoryReport
from jsgate.memory.site_memory import SiteMemory

__all__ = ["MemoryReport", "Observation", "SiteMemory"]
