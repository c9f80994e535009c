"""What a page in the light engine may reach, and as whom."""

import re
import ssl
import threading

import pytest
import trustme
from support.internet import PUBLIC
from support.loopback import LoopbackSite
from websockets.sync.server import serve

from jsgate.web.rendering import RenderError

JS = "text/javascript"
SHARED = {"Access-Control-Allow-Origin": "*"}


@pytest.fixture
def public():
    with LoopbackSite(PUBLIC) as server:
        yield server


def at(host, server, path="/"):
    return f"http://{host}:{server.server_port}{path}"


def page(script):
    return f"<body><script>const show = (text) => document.body.append(`[${{text}}]`); {script}</script>"


def shown(rendering):
    return sorted(re.findall(r"\[(.*?)\]", re.sub("(?s)<script>.*?</script>", "", rendering.html)))


def sent(server, path, header):
    return [request.headers.get(header) for request in server.requests if request.path == path]


def add_reaching_page(server, target):
    """A page that asks `target` for something by every means."""
    server.add("/hop", "", 302, headers={"Location": f"http://{target}/redirected"})
    server.add("/worker.js", f"fetch('http://{target}/from-worker')", content_type=JS)
    script = f"""
        fetch('http://{target}/fetch'); fetch('/hop'); new Worker('/worker.js');
        new EventSource('http://{target}/events'); new WebSocket('ws://{target}/socket');
        navigator.sendBeacon('http://{target}/beacon'); window.open('http://{target}/popup');
    """
    markup = f"<script src='http://{target}/script'></script><iframe src='http://{target}/frame'></iframe>"
    return server.add("/", page(script) + markup)


def test_a_private_page_reaches_private_addresses(light, site):
    with LoopbackSite() as other:
        light.render(add_reaching_page(site, f"127.0.0.1:{other.server_port}"))
    assert {"/fetch", "/redirected", "/from-worker", "/events", "/socket", "/script"} <= set(other.paths())


@pytest.mark.parametrize("host", ["127.0.0.1", "inside.test"])
def test_a_public_page_reaches_no_private_address(light, site, public, host):
    rendering = light.render(add_reaching_page(public, f"{host}:{site.server_port}"))
    assert site.paths() == []
    assert ("script", at(host, site, "/script")) in rendering.refused


def test_a_private_page_that_moves_to_a_public_one_loses_its_right(light, site, public):
    site.add("/start", page(f"location = '{add_reaching_page(public, f'127.0.0.1:{site.server_port}')}'"))
    assert light.render(site.url("/start")).final_url == public.url()
    assert site.paths() == ["/start"]


def test_a_public_page_cannot_move_to_a_private_one_or_read_a_file(light, site, public, tmp_path):
    (secret := tmp_path / "secret.js").write_text("show('secret')")
    script = f"fetch('{secret.as_uri()}').then((r) => r.text()).then(show, () => show('refused'))"
    rendering = light.render(public.add("/", page(script) + f"<script src='{secret.as_uri()}'></script>"))
    assert shown(rendering) == ["refused"]
    with pytest.raises(RenderError):
        light.render(public.add("/", page(f"location = '{site.url()}'")))
    assert site.paths() == []


def test_another_origin_is_read_and_written_only_if_it_agrees(light, public):
    public.add("/open", "open", headers=SHARED)
    public.add("/closed", "closed")
    other = at("b.test", public, "")
    script = f"""
        for (const path of ['/open', '/closed']) fetch('{other}' + path).then((r) => r.text()).then(show, () => {{}});
        fetch('{other}/closed', {{method: 'POST', headers: {{'content-type': 'application/json'}}, body: '1'}});
    """
    public.add("/", page(script))
    assert shown(light.render(at("a.test", public))) == ["open"]
    assert sent(public, "/open", "origin") == [at("a.test", public, "")]
    assert "POST" not in [request.method for request in public.requests]


def test_a_redirect_within_the_origin_keeps_credentials_and_a_loop_ends(open_light, site):
    site.add("/old", "", 303, headers={"Location": "/new", "Set-Cookie": "moved=1"})
    site.add("/new", "new")
    site.add("/loop", "", 302, headers={"Location": "/loop"})
    light = open_light(headers=(("X-Key", "secret"),))
    script = "fetch('/loop'); fetch('/old', {method: 'POST'}).then((r) => r.text()).then(show)"
    rendering = light.render(site.add("/", page(script)))
    assert (shown(rendering), rendering.refused) == (["new"], (("fetch", site.url("/loop")),))
    assert light.render(site.add("/", page("location = '/old'"))).final_url == site.url("/new")
    assert (sent(site, "/new", "x-key"), sent(site, "/new", "cookie")) == (["secret"] * 2, ["moved=1"] * 2)
    with pytest.raises(RenderError, match="left for an address"):
        light.render(site.add("/", page("location = '/loop'")))


def test_a_posted_body_arrives_whole(light, site):
    site.routes["/echo"] = lambda h: h.reply(str(sum(h.rfile.read(int(h.headers["content-length"])))))
    script = "fetch('/echo', {method: 'POST', body: new Uint8Array(10000).fill(255)}).then((r) => r.text()).then(show)"
    assert shown(light.render(site.add("/", page(script)))) == ["2550000"]
    too_large = light.render(site.add("/", page(script.replace("10000", "100000"))))
    assert (too_large.partial, site.paths().count("/echo")) == ("request_limit", 1)


def test_credentials_go_to_the_named_origin_alone(open_light, public):
    light = open_light(headers=(("X-Key", "secret"),), cookies=(("given", "1"),), user_agent="crawler/1")
    public.add("/hop", "", 302, headers={"Location": at("b.test", public, "/landed")})
    public.add("/elsewhere", page(f"fetch('{at('a.test', public, '/from-elsewhere')}')"))
    script = f"""Promise.allSettled([fetch('/own'), fetch('/hop'), fetch('{at("api.a.test", public, "/sibling")}')])
        .then(() => location = '{at("b.test", public, "/elsewhere")}')"""
    public.add("/", page(script), headers={"Set-Cookie": "session=2"})
    light.render(at("a.test", public))
    assert sent(public, "/own", "x-key") == ["secret"]
    assert sent(public, "/own", "cookie") == ["given=1; session=2"]
    for path in ("/landed", "/sibling", "/elsewhere", "/from-elsewhere"):
        assert sent(public, path, "x-key") == sent(public, path, "cookie") == [None]
    assert {request.headers["user-agent"] for request in public.requests} == {"crawler/1"}


@pytest.mark.parametrize("keep_cookies", [True, False])
def test_cookies_pass_between_the_fetcher_the_server_and_script(open_light, public, keep_cookies):
    light = open_light(keep_cookies=keep_cookies)
    public.add("/set", "", headers={"Set-Cookie": "later=3"})
    public.add("/unset", "", headers={"Set-Cookie": "later=; Max-Age=0"})
    script = """document.cookie = 'script=2'; document.cookie = 'hidden=forged'; localStorage.kept = 1;
        fetch('/set').then(() => (show(document.cookie), fetch('/unset'))).then(() => show(document.cookie))"""
    public.add("/", page(script), headers={"Set-Cookie": "hidden=1; HttpOnly"})
    public.add("/next", page("show(document.cookie); show(localStorage.length)"))
    assert shown(light.render(at("a.test", public))) == ["script=2", "script=2; later=3"]
    assert sent(public, "/set", "cookie") == ["hidden=1; script=2"]
    assert shown(light.render(at("b.test", public, "/next"))) == ["", "0"]
    light.render(at("a.test", public, "/next"))
    assert sent(public, "/next", "cookie") == [None, "hidden=1; script=2" if keep_cookies else None]


def test_a_page_is_downloaded_once_and_scripts_are_cached_as_far_as_they_may_be(light, site):
    def checked(handler):
        unchanged = handler.headers.get("if-none-match") == '"1"'
        headers = {"ETag": '"1"', "Cache-Control": "no-cache"}
        handler.reply("" if unchanged else "show('checked')", 304 if unchanged else 200, JS, headers)

    site.routes["/checked.js"] = checked
    site.add("/plain.js", "show('plain')", content_type=JS)
    site.add("/never.js", "show('never')", content_type=JS, headers={"Cache-Control": "no-store"})
    site.add("/data", "data")
    scripts = "".join(f"<script src=/{name}.js></script>" for name in ("checked", "plain", "never"))
    for path in ("/1", "/2"):
        url = site.add(path, page("fetch('/data').then((r) => r.text()).then(show)") + scripts)
        assert shown(light.render(url)) == ["checked", "data", "never", "plain"]
    counts = [site.paths().count(path) for path in ("/1", "/2", "/plain.js", "/never.js", "/data")]
    assert counts == [1, 1, 1, 2, 2]
    assert sent(site, "/checked.js", "if-none-match") == [None, '"1"']


@pytest.mark.parametrize(("load", "asked"), [((), []), (("trackers",), ["/analytics.js"])])
def test_trackers_images_and_styles_are_skipped(open_light, public, load, asked):
    tracker = at("www.google-analytics.com", public, "/analytics.js")
    public.add("/", f"<link rel=stylesheet href=/a.css><img src=/a.png><script src='{tracker}'></script>")
    assert open_light(load=load).render(at("a.test", public)).refused == ()
    assert public.paths() == ["/", *asked]


def test_a_request_whose_answer_cannot_be_read_is_neither_sent_nor_a_failure(light, public):
    public.add(
        "/", page(f"fetch('{at('b.test', public, '/count')}', {{mode: 'no-cors'}}).then(() => show('on'))")
    )
    rendering = light.render(at("a.test", public))
    assert (shown(rendering), rendering.refused, public.paths()) == (["on"], (), ["/"])


def test_a_script_that_only_makes_styles_is_not_downloaded(light, site):
    markup = "<script src='https://cdn.tailwindcss.com'></script>" + page(
        "tailwind.config = {}; show('built')"
    )
    rendering = light.render(site.add("/", markup))
    assert (shown(rendering), rendering.refused) == (["built"], ())


def test_requests_go_through_the_users_proxy(open_light, site):
    site.add("http://unknown.test/", page("fetch('/data').then((r) => r.text()).then(show)"))
    site.add("http://unknown.test/data", "proxied")
    assert shown(open_light(proxy=site.url("")).render("http://unknown.test/")) == ["proxied"]


def test_https_and_secure_sockets_trust_the_users_authority(open_light, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("a.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    site = LoopbackSite(PUBLIC)
    site.socket = tls.wrap_socket(site.socket, server_side=True)

    def greet(socket):
        socket.send(socket.request.headers["cookie"])
        list(socket)

    with site, serve(greet, PUBLIC, 0, ssl=tls) as sockets:
        threading.Thread(target=sockets.serve_forever, daemon=True).start()
        site.add("/data", "secure")
        script = f"""fetch('/data').then((r) => r.text()).then(show);
            new WebSocket('wss://a.test:{sockets.socket.getsockname()[1]}').onmessage = (e) => show(e.data)"""
        site.add("/", page(script), headers={"Set-Cookie": "session=1; HttpOnly; Secure"})
        assert shown(open_light().render(f"https://a.test:{site.server_port}/")) == ["secure", "session=1"]
    assert site.paths() == ["/", "/data"]
