"""The guards that depend on Chromium's switches and files, on the headless shell and on full Chromium."""

import re
import socket
import ssl
import sys
from urllib.parse import urlsplit

import pytest
import trustme
from support.browser import BUILDS, render_all
from support.loopback import LoopbackSite
from support.pages import PROSE, page

from jsgate.web.browser import launch

FORM = "<form><input name=email><input name=name><input name=city><input type=password name=secret></form>"


@pytest.fixture(autouse=True)
def net_log(tmp_path, monkeypatch):
    """Whatever the browser tries by itself is logged, and goes nowhere."""
    log = tmp_path / "net.json"
    switches = (f"--log-net-log={log}", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    monkeypatch.setattr(launch, "_SWITCHES", (*launch._SWITCHES, *switches))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.parent))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    return log


@pytest.mark.parametrize("build", BUILDS)
def test_nothing_goes_round_the_proxy_opens_a_window_or_asks_other_hosts(site, build, net_log):
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        stun.setblocking(False)
        script = f"""
            const call = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{stun.getsockname()[1]}'}}]}});
            call.createDataChannel('tides');
            call.setLocalDescription().then(() => document.body.append('CALL' + 'ED'));
            window.open('/popup'); link.click(); setTimeout(() => {{}}, 2000)"""
        link = "<a id=link href=/popup target=_blank>Map</a>"

        [rendering] = render_all(
            [site.add("/", page(f"{PROSE}{FORM}{link}<script>{script}</script>"))], browser=build
        )

        with pytest.raises(BlockingIOError):
            stun.recv(1000)
    assert ("CALLED" in rendering.html, "/popup" in site.paths()) == (True, False)
    urls = re.findall(
        r'"url":"([^"]+)"', net_log.read_text()
    )  # The log may stop short of its closing bracket.
    assert {urlsplit(url).hostname for url in urls} <= {None, "127.0.0.1"}


def serve_tls(certificate):
    site, context = LoopbackSite(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    site.socket = context.wrap_socket(site.socket, server_side=True)
    site.add("/app.js", f"document.body.append('RAN {site.server_port}')", content_type="text/javascript")
    return site


def https(site, path):
    return site.url(path).replace("http:", "https:")


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere Chromium takes the system's authorities.")
@pytest.mark.parametrize("build", BUILDS)
def test_the_authority_in_ssl_cert_file_is_trusted_and_nothing_else_is(build, tmp_path, monkeypatch):
    ours, another = trustme.CA(), trustme.CA()
    ours.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    showing_ours = another.issue_cert("127.0.0.1")
    showing_ours.cert_chain_pems.append(ours.cert_pem)
    with (
        serve_tls(ours.issue_cert("127.0.0.1")) as good,
        serve_tls(ours.issue_cert("other.test")) as misnamed,
        serve_tls(showing_ours) as forged,
    ):
        scripts = "".join(
            f'<script src="{https(each, "/app.js")}"></script>' for each in (good, misnamed, forged)
        )
        good.add("/", page(PROSE + scripts))

        [rendering] = render_all([https(good, "/")], browser=build)

    assert f"RAN {good.server_port}" in rendering.html
    assert (misnamed.paths(), forged.paths()) == ([], [])


def test_a_site_that_only_the_fetcher_trusts_is_a_failure_and_no_static_page(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setattr(launch, "trusting_environment", lambda: None)
    with serve_tls(authority.issue_cert("127.0.0.1")) as site:
        site.add("/", page(f'{PROSE}<script src="/app.js"></script>'))
        [error] = render_all([https(site, "/")])
    assert error.code == "tls"


@pytest.mark.parametrize("build", BUILDS)
def test_a_proxys_demand_for_a_login_is_no_page(site, build):
    # `site` is the proxy. It gives the fetcher each page, and the browser nothing.
    def demand(handler):
        handler.reply(page(PROSE), 407, headers={"Proxy-Authenticate": 'Basic realm="office"'})

    site.routes["http://far.test/next"] = site.routes["http://far.test/data"] = demand
    bodies = (
        "<script>location = '/next'</script>",
        "<script>fetch('/data')</script>",
        "<script src=/data></script>",
    )
    urls = [f"http://far.test/{number}" for number in range(len(bodies))]
    for url, body in zip(urls, bodies, strict=True):
        site.add(url, page(PROSE + body))

    results = render_all(urls, browser=build, fetching={"proxy": site.url("")})

    assert [each.passing_failure for each in results] == ["proxy", "failed_request", "failed_request"]
