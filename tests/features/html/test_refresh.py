import pytest

from jsgate.features.html.refresh import parse_refresh


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("5", (5, "")),
        (" 0 ; URL = /a", (0, "/a")),
        ("1.9.2,/a", (1, "/a")),
        (".5 /a", (0, "/a")),
        ("0;url=/o'clock", (0, "/o'clock")),
        ("0;url='/a'b", (0, "/a")),
        ("0;\"/o'clock", (0, "/o'clock")),
        ("0; urlencoded", (0, "urlencoded")),
        ("0;;/a", (0, ";/a")),
        ("0" * 20 + "60;/a", (60, "/a")),
        ("9" * 5000, (999_999_999, "")),
        *(
            (value, None)
            for value in ("", "no-cache", "url=/a", ";url=/a", "-1;/a", "5s;/a", "0url=/a", "٣;/a")
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_refresh_is_read_as_html_reads_it(value, expected):
    assert parse_refresh(value) == expected
