from concurrent.futures import ThreadPoolExecutor

from support.pages import PROSE, SHELL, page

from jsgate.datasets.labelling.captures import read_captures
from jsgate.serving.audits import AuditArchive


def test_workers_that_share_a_folder_lose_no_audit(tmp_path):
    urls = [f"https://harbour.example/{n}" for n in range(40)]
    with AuditArchive(tmp_path) as first, AuditArchive(tmp_path) as second, ThreadPoolExecutor(4) as threads:
        list(
            threads.map(
                lambda archive, url: archive.save(url, SHELL, page(PROSE)), [first, second] * 20, urls
            )
        )
    assert sorted(capture.url for capture in read_captures([tmp_path])) == sorted(urls)


def test_both_copies_read_back_whatever_their_charset(tmp_path):
    html = page("Приливы", '<meta charset="windows-1251">')
    with AuditArchive(tmp_path) as archive:
        archive.save("https://harbour.example/text", html, html, "text/html; charset=windows-1251")
        archive.save("https://harbour.example/bytes", html.encode("cp1251"), html.encode())
    texts = [copy.content.text for capture in read_captures([tmp_path]) for copy in capture.copies()]
    assert texts == ["Приливы"] * 4


def test_an_archive_without_audits_leaves_no_file(tmp_path):
    AuditArchive(tmp_path).close()
    assert list(tmp_path.iterdir()) == []
