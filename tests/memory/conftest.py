import pytest
from support.site_pages import MODEL

from jsgate import Gate
from jsgate.memory import SiteMemory


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def gate_with(path):
    """Makes gates that share one file, as workers do. Audits are off unless a test asks for them."""
    memories = []

    def make(audit_share=0, skip_repeats=False, max_entries=1000, **tradeoff):
        memories.append(
            SiteMemory(path, audit_share=audit_share, skip_repeats=skip_repeats, max_entries=max_entries)
        )
        return Gate(MODEL, memory=memories[-1], **tradeoff)

    yield make
    for memory in memories:
        memory.close()
