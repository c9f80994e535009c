import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest
from click.testing import CliRunner
from support.pages import ARTICLE, NAV, PROSE, page

from jsgate.cli.main import main
from jsgate.datasets.labelling.captures import read_captures
from jsgate.files.url_lists import read_urls
from jsgate.files.warc_reader import read_records


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def arguments(out, urls, *flags):
    listing = out.with_name("urls.txt")
    listing.write_text("\n".join(urls))
    return ["collect", str(listing), "-o", str(out), "--delay", "0", *flags]


def run(out, urls, *flags):
    return CliRunner().invoke(main, arguments(out, urls, *flags))


def outcomes(out):
    return sorted((capture.url, capture.failure) for capture in read_captures([out]))


def warcio_check_passes(out):
    return subprocess.call([sys.executable, "-m", "warcio.cli", "check", out / "captures.warc.gz"]) == 0


def test_both_sides_are_stored_with_their_text_main_text_and_screenshot(site, out):
    script = "<script>document.querySelector('main').append('Added ' + 'by script.')</script>"
    url = site.add("/", page(f"{NAV}<main>{PROSE}</main>{script}"))

    result = run(out, [url], "--screenshots")

    assert "1 rendered, 0 failed" in result.output
    assert warcio_check_passes(out)
    stored = {
        r.url.split(":")[1]: r.block for r in read_records(out / "captures.warc.gz") if r.type == "resource"
    }
    for name in ("static-text", "static-main-text", "rendered-text", "rendered-main-text"):
        assert b"The harbour office" in stored[name]
        assert (b"Added by script." in stored[name]) == ("rendered" in name)
        assert (b"tides" in stored[name]) == ("main" not in name)
    assert stored["static-screenshot"][:4] == stored["rendered-screenshot"][:4] == b"\x89PNG"
    assert stored["static-screenshot"] != stored["rendered-screenshot"]


def test_each_kind_of_bad_page_costs_that_page_alone_and_is_summed_up(site, out):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private")
    expected = {
        site.add("/loop", page("<script>for (;;);</script>")): "hung",
        site.add("/dialogs", page("<script>for (;;) alert(1)</script>")): "hung",
        site.add("/download", ARTICLE, headers={"Content-Disposition": "attachment"}): "download",
        site.add("/cut", ARTICLE, headers={"Content-Length": 10**6}): "truncated",
        site.add("/deep", "<div>" * 200_000): "limit",
        site.add("/file.pdf", "%PDF", content_type="application/pdf"): "not_html",
        site.add("/mislabelled.pdf", "%PDF-1.7"): "not_html",
        site.add("/down", ARTICLE, 503): "status_503",
        site.add("/no-such-file", "gone", 404, "text/plain"): "status_404",
        site.add("/route", ARTICLE, 404): None,
        site.url("/private"): "robots",
        "ftp://127.0.0.1/": "bad_url",
        **{site.add(f"/good/{number}", ARTICLE): None for number in range(2)},
    }

    result = run(out, expected, "--render-timeout", "3", "--workers", "2")

    assert result.exit_code == 0
    assert dict(outcomes(out)) == expected
    assert "3 rendered, 11 failed" in result.output
    assert ["hung", "2"] in [line.split() for line in result.output.splitlines()]
    assert set(read_urls(out / "failures.jsonl")) == {url for url, cause in expected.items() if cause}
    assert warcio_check_passes(out)


@pytest.fixture
def held_run(site, out, request):
    """A collector in a process of its own, caught while its browser waits on the third of five pages."""
    reached, released = threading.Event(), threading.Event()

    def hold(handler):
        reached.set()
        released.wait(120)
        handler.reply("")

    site.routes["/hold.js"] = hold
    urls = [site.add(f"/{n}", page(PROSE, '<script src="/hold.js"></script>' * (n == 2))) for n in range(5)]
    flags = ("--workers", "1", "--host-concurrency", "1", "--render-timeout", "120")
    command = [sys.executable, "-m", "jsgate", *arguments(out, urls, *flags)]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            assert reached.wait(120)
            yield process, urls, released
        finally:
            released.set()
            with suppress(psutil.NoSuchProcess):
                process.kill()


def still_running(processes):
    _, alive = psutil.wait_procs(processes, timeout=0.1)
    with suppress(psutil.NoSuchProcess):
        return any(process.status() != psutil.STATUS_ZOMBIE for process in alive)
    return True


@pytest.mark.parametrize("stop", ["Ctrl-C", "kill -9"])
def test_a_stopped_run_leaves_no_browser_and_resumes_with_no_page_lost_or_doubled(held_run, site, out, stop):
    process, urls, released = held_run
    children = process.children(recursive=True)

    if stop == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[1].strip() == "Interrupted."
        assert process.returncode == 130
    else:
        process.kill()
    assert any(not still_running(children) for _ in range(600))
    released.set()
    site.requests.clear()
    result = run(out, urls)

    assert "2 stored, 3 to go" in result.output
    assert outcomes(out) == [(url, None) for url in urls]
    assert not {"/0", "/1"} & set(site.paths())


def test_a_killed_browser_is_replaced_and_its_page_tried_again(held_run, out):
    process, urls, released = held_run
    [driver] = process.children()

    for child in driver.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    released.set()

    assert process.communicate(timeout=120)[1] == ""
    assert outcomes(out) == [(url, None) for url in urls]


def test_a_killed_driver_is_replaced_and_blames_no_page(held_run, out):
    process, urls, released = held_run
    [driver] = process.children()

    driver.kill()
    released.set()

    process.communicate(timeout=120)
    assert (process.returncode, outcomes(out)) == (0, [(url, None) for url in urls])


def test_a_url_is_collected_once_however_it_is_spelled_until_overwrite(site, out):
    url = site.add("/a.pdf", "%PDF", content_type="application/pdf")

    first = run(out, [url, f"{url}#top", url.removeprefix("http://")])
    run(out, [f"{url}#end"])
    assert (first.exit_code, site.paths().count("/a.pdf")) == (1, 1)
    assert json.loads((out / "failures.jsonl").read_text())["failure"] == "not_html"

    run(out, [url], "--overwrite")
    assert (outcomes(out), site.paths().count("/a.pdf")) == ([(url, "not_html")], 2)


def test_a_browser_that_does_not_start_stops_the_run_and_blames_no_page(site, out):
    result = run(out, [site.add("/", ARTICLE)], "--browser", "false")

    assert result.exit_code == 1
    assert "cannot start Chromium" in result.output
    assert outcomes(out) == []


def test_overwrite_deletes_nothing_on_a_machine_with_no_chromium(site, out, tmp_path, monkeypatch):
    url = site.add("/a.pdf", "%PDF", content_type="application/pdf")
    run(out, [url])
    monkeypatch.delenv("JSGATE_BROWSER", raising=False)
    for name in ("PATH", "PLAYWRIGHT_BROWSERS_PATH"):
        monkeypatch.setenv(name, str(tmp_path))

    result = run(out, [site.add("/", ARTICLE)], "--overwrite")

    assert result.exit_code == 1
    assert "playwright install" in result.output
    assert outcomes(out) == [(url, "not_html")]


@pytest.mark.parametrize("remote", [False, True])
def test_overwrite_deletes_nothing_if_the_named_browser_does_not_work(site, out, remote):
    url = site.add("/a.pdf", "%PDF", content_type="application/pdf")
    run(out, [url])

    result = run(
        out, [site.add("/", ARTICLE)], "--overwrite", "--browser", site.url("/none") if remote else "false"
    )

    assert (result.exit_code, outcomes(out)) == (1, [(url, "not_html")])


def test_passing_failures_are_tried_again_on_resume_and_lasting_ones_are_not(site, out):
    app = site.add("/app", page('<p>Harbour</p><script src="/app.js"></script>'))
    site.add("/app.js", "", 503)
    urls = [app, site.add("/busy", "", 429), site.add("/cut", ARTICLE, headers={"Content-Length": 10**6})]
    closed = site.add("/closed", "", 403)
    flags = ("--retries", "0", "--max-wait", "0", "--workers", "1")

    first = run(out, [*urls, closed], *flags)
    assert [dict(outcomes(out))[url] for url in urls] == ["failed_request", "status_429", "truncated"]
    assert "3 of them may pass" in first.output

    site.add("/app.js", "document.write('Tides')", content_type="text/javascript")
    site.add("/busy", ARTICLE)
    site.add("/cut", ARTICLE)
    second = run(out, [*urls, closed], *flags)
    assert "3 rendered, 1 failed" in second.output
    assert list(read_urls(out / "failures.jsonl")) == [closed]
    assert site.paths().count("/closed") == 1
