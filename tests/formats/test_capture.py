import shutil
from pathlib import Path
from urllib.parse import urlsplit

from jsgate.datasets.labelling.captures import read_captures
from jsgate.datasets.labelling.collecting import Collection, CollectionCounts
from jsgate.datasets.labelling.labeller import label_captures
from jsgate.files.warc_writer import CaptureWriter

SAMPLE = Path(__file__).with_name("capture-1")


def test_captures_of_version_1_are_read_and_labelled():
    shell, article, download, pdf = captures = list(read_captures([SAMPLE]))

    assert [(urlsplit(row.url).path, row.label) for row in label_captures(captures)] == [
        ("/shell", "render"),
        ("/article", "static"),
        ("/download", None),
        ("/tides.pdf", None),
    ]
    assert b"The harbour office" in shell.rendered
    assert sorted(shell.screenshots) == ["rendered", "static"]
    assert [(kind, urlsplit(url).path) for kind, url in article.missing] == [("script", "/js/menu.js")]
    assert (download.failure, download.response.status, download.rendered) == ("download", 200, None)
    assert (pdf.failure, pdf.response) == ("not_html", None)


def test_a_folder_of_version_1_is_resumed(tmp_path):
    urls = [capture.url for capture in read_captures([SAMPLE])]

    with Collection(shutil.copytree(SAMPLE, tmp_path / "copy")) as collection:
        assert collection.missing([*urls, "http://new.test/"]) == ["http://new.test/"]
        assert collection.tally == CollectionCounts(rendered=2, failures={"download": 1, "not_html": 1})


def test_a_file_of_version_1_takes_captures_of_version_2(tmp_path):
    path = Path(shutil.copy(SAMPLE / "captures.warc.gz", tmp_path))
    with CaptureWriter(path) as writer:
        writer.write("http://new.test/", b"<p>", rendered="<p>New")

    assert list(read_captures([path]))[:-1] == list(read_captures([SAMPLE]))


def test_captures_of_version_2_are_read():
    [capture] = read_captures([SAMPLE.with_name("capture-2")])

    assert (capture.url, capture.rendered) == ("http://harbour.example/", b"<p>High water 06:12</p>")
    assert capture.screenshots == {"rendered": b"\x89PNG"}
