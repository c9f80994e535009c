import gzip
import sys
import zlib

import pytest
from support.fetching import fetch

from jsgate.errors import InputError, LimitError, MissingExtraError
from jsgate.files import documents
from jsgate.files.documents import document_text

NOTES = "# Café\r\n\n    <b>two  spaces</b> & *stars*\0\n"


def text_of(body, content_type=None, **options):
    return document_text(body, content_type, **{"seconds": 120} | options)


def stream(content, entries=b""):
    packed = zlib.compress(content)
    return b"<<%b/Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (entries, len(packed), packed)


def pdf(*pages, forms=()):
    """A page for each content stream. Any stream may draw `forms[n]` as `/Xn Do`."""
    names = b"".join(b"/X%d %d 0 R" % (number, 4 + number) for number in range(len(forms)))
    first = 4 + len(forms)
    kids = b" ".join(b"%d 0 R" % (first + 2 * number) for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%b]/Count %d/MediaBox[0 0 600 800]>>" % (kids, len(pages)),
        b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>/XObject<<%b>>>>"
        % names,
        *(stream(form, b"/Subtype/Form/BBox[0 0 600 800]/Resources 3 0 R") for form in forms),
    ]
    for page in pages:
        objects += [
            b"<</Type/Page/Parent 2 0 R/Resources 3 0 R/Contents %d 0 R>>" % (len(objects) + 2),
            stream(page),
        ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def lines(*texts):
    return b"BT /F 12 Tf 14 TL 50 750 Td %b ET" % b" ".join(
        b"(%b)'" % text.encode("cp1252") for text in texts
    )


TIDES = pdf(lines("High water at the quay", "is at noon."), lines("Café opens at 9."))
# Each form draws the next one ten times, so 1 kB asks for a billion lines.
ENDLESS = pdf(b"/X0 Do", forms=[*(b"/X%d Do " % (number + 1) * 10 for number in range(9)), lines("again")])


@pytest.mark.parametrize(
    ("content_type", "encoding"),
    [
        ("text/markdown", "utf-8"),
        ("TEXT/PLAIN; charset=iso-8859-1", "latin-1"),
        ("text/plain", "utf-16"),
        ("application/ld+json", "utf-8-sig"),
        ("application/octet-stream", "utf-8"),
        (None, "utf-8"),
    ],
)
def test_text_comes_as_it_is(content_type, encoding):
    assert text_of(NOTES.encode(encoding), content_type) == NOTES


@pytest.mark.parametrize("content_type", ["image/png", "text/plain", "application/pdf", None])
def test_a_binary_file_has_no_text_whatever_it_is_called(content_type):
    assert text_of(b"\x89PNG\r\n\x1a\n\0\0", content_type, truncated=True) is None


@pytest.mark.parametrize("content_type", ["application/pdf", "text/html"])
def test_a_pdf_gives_its_lines_and_pages(site, content_type):
    answer = fetch(site.add("/", gzip.compress(TIDES), 200, content_type, {"Content-Encoding": "gzip"}))
    assert (
        text_of(answer.body, answer.content_type) == "High water at the quay\nis at noon.\n\nCafé opens at 9."
    )


@pytest.mark.parametrize("body", [TIDES, b"plain words " * 50])
def test_the_start_of_a_document_does_not_pass_for_all_of_it(site, body):
    answer = fetch(site.add("/", body, content_type="text/plain"), max_bytes=100)
    with pytest.raises(LimitError, match="100 bytes"):
        text_of(answer.body, answer.content_type, truncated=answer.truncated)


def test_a_damaged_pdf_is_named():
    with pytest.raises(InputError, match="cannot read the PDF"):
        text_of(b"%PDF-1.7\nno more")


@pytest.mark.slow
def test_a_pdf_that_asks_for_endless_work_is_stopped():
    with pytest.raises(LimitError, match="reading the PDF took more"):
        text_of(ENDLESS, seconds=1)


def test_a_pdf_with_too_much_text_is_refused(monkeypatch):
    monkeypatch.setattr(documents, "MAX_BYTES", 20)
    with pytest.raises(LimitError, match="20 bytes of text"):
        text_of(TIDES)


def test_a_pdf_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(MissingExtraError, match="'pdf' extra"):
        text_of(TIDES)


@pytest.mark.parametrize("seconds", [9_999_999, float("inf")])
def test_a_pdf_is_read_under_a_timeout_of_any_length(seconds):
    assert text_of(TIDES, seconds=seconds).startswith("High water at the quay")
