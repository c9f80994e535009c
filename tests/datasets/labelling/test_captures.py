import pytest
from support.pages import ARTICLE, SHELL

from jsgate.datasets.labelling.captures import read_captures
from jsgate.errors import InputError
from jsgate.files.warc_writer import CaptureWriter

URL = "https://harbour.example/"


def test_the_records_of_a_page_make_one_capture(tmp_path):
    with CaptureWriter(tmp_path / "a.warc.gz") as writer:
        writer.write(
            URL + "landed",
            SHELL.encode(),
            rendered=ARTICLE,
            attachments={"static-text": "", "rendered-screenshot": b"png"},
            metadata={"url": URL, "final_url": URL + "#/app", "refused": [["xhr", URL + "api"]]},
        )
        writer.write(URL + "logo.png", b"png", headers=[("Content-Type", "image/png")])
        writer.write_metadata(URL + "gone", {"failure": "timeout"})
    page, gone = read_captures([tmp_path, tmp_path / "a.warc.gz"])
    assert (page.url, page.response.url, page.final_url) == (URL, URL + "landed", URL + "#/app")
    assert (page.response.body, page.rendered) == (SHELL.encode(), ARTICLE.encode())
    assert (page.refused, page.screenshots) == ([("xhr", URL + "api")], {"rendered": b"png"})
    assert (gone.url, gone.response, gone.failure) == (URL + "gone", None, "timeout")


@pytest.mark.parametrize(
    ("metadata", "message"), [({"version": 99}, "version 99; upgrade"), ({"refused": 3}, "is not valid")]
)
def test_later_or_malformed_metadata_is_refused(metadata, message, tmp_path):
    with CaptureWriter(tmp_path / "a.warc.gz") as writer:
        writer.write(URL, b"", metadata=metadata)
    with pytest.raises(InputError, match=message):
        list(read_captures([tmp_path]))


def test_a_cut_archive_gives_its_whole_captures_and_a_warning(tmp_path):
    path = tmp_path / "a.warc.gz"
    with CaptureWriter(path) as writer:
        for name in "ab":
            writer.write(URL + name, SHELL.encode(), rendered=ARTICLE)
    path.write_bytes(path.read_bytes()[:-500])
    warnings = []
    assert [capture.rendered for capture in read_captures([path], warnings.append)] == [
        ARTICLE.encode(),
        None,
    ]
    assert "cut short" in warnings[0]


@pytest.mark.parametrize(
    ("static", "rendered"),
    [
        ("a.static.html", "a.rendered.html"),
        ("a_Static.HTM", "a_Rendered.HTM"),
        ("a.html", "a.rendered.html"),
        ("static/news/a.html", "rendered/news/a.html"),
        ("a/static.html", "a/rendered.html"),
        ("server-rendered.static.html", "server-rendered.rendered.html"),
        ("static/client-rendered.html", "rendered/client-rendered.html"),
    ],
)
def test_plain_files_pair_by_name(static, rendered, tmp_path):
    for name, html in ((static, SHELL), (rendered, ARTICLE)):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(html)
    for paths in ([tmp_path], [tmp_path / rendered, tmp_path / static]):
        [capture] = read_captures(paths)
        assert (capture.response.body, capture.rendered) == (SHELL.encode(), ARTICLE.encode())


def test_a_rendered_file_alone_is_not_taken_for_a_static_page(tmp_path):
    (tmp_path / "a.rendered.html").write_text(ARTICLE)
    warnings = []
    assert list(read_captures([tmp_path], warnings.append)) == []
    assert "has no static copy" in warnings[0]


def test_a_rendered_copy_is_utf8_whatever_its_meta_says(tmp_path):
    html = '<meta charset="windows-1251"><p>Прилив на рассвете'
    (tmp_path / "a.static.html").write_bytes(html.encode("cp1251"))
    (tmp_path / "a.rendered.html").write_bytes(html.encode())
    [capture] = read_captures([tmp_path])
    assert [copy.content.text for copy in capture.copies()] == ["Прилив на рассвете"] * 2
