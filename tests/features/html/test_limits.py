import pytest
from support.shapes import HOSTILE, UNTIDY

from jsgate import LimitError
from jsgate.features.extract import FEATURE_NAMES, extract


@pytest.mark.parametrize("name", HOSTILE)
def test_a_costly_shape_is_refused(name):
    with pytest.raises(LimitError, match="limit"):
        extract(HOSTILE[name]().encode())


@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_page_is_read(name):
    assert tuple(extract(UNTIDY[name]().encode())) == FEATURE_NAMES
