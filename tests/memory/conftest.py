import pytest
from support.site_pages import MODEL
from support.valkey import RunningValkey

from jsgate import Gate
from jsgate.memory import SiteMemory


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture(scope="session")
def shared_server():
    with RunningValkey() as server:
        yield server


@pytest.fixture
def server(shared_server):
    shared_server.client.flushall()
    return shared_server


@pytest.fixture(params=["file", pytest.param("valkey", marks=pytest.mark.server)])
def place(request, path):
    """Every test of memory runs on both stores, unless it sets `place` itself."""
    return path if request.param == "file" else request.getfixturevalue("server").address


@pytest.fixture
def gate_with(place):
    """Makes gates that share one store, as workers do. Audits are off unless a test asks for them."""
    memories = []

    def make(audit_share=0, skip_repeats=False, max_entries=1000, at=place, **tradeoff):
        memories.append(
            SiteMemory(at, audit_share=audit_share, skip_repeats=skip_repeats, max_entries=max_entries)
        )
        return Gate(MODEL, memory=memories[-1], **tradeoff)

    yield make
    for memory in memories:
        memory.close()
