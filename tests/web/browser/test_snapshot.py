import pytest

from jsgate.web.browser.snapshot import Snapshot


def showing(line, other_text=0):
    return Snapshot("", len(line) + other_text, [line], [line])


@pytest.mark.parametrize(
    "line",
    [
        "Initializing…",
        "Please wait",
        "Decrypting…",
        "Warming up...",
        "Loading",
        "Loading 40%",
        "Connecting to the server...",
        "加载中…",
    ],
)
def test_a_page_that_only_asks_to_wait_is_a_loading_screen(line):
    assert showing(line).is_loading_screen
    assert showing(line, other_text=500).notices == [line]
    assert not showing(line, other_text=500).is_loading_screen


@pytest.mark.parametrize(
    "line",
    [
        "Loading bay",
        "Downloading",
        "Read more…",
        "Coming soon...",
        "Save 40%",
        "Loading a file. More...",
        "Start here…",
        "Building a boat in…",
    ],
)
def test_other_short_lines_are_content(line):
    assert showing(line).notices == []
