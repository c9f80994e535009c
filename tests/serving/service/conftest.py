import pytest
from support.service import RunningService


@pytest.fixture(scope="session")
def service():
    with RunningService() as running:
        yield running
