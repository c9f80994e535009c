import gzip
import json
import select
import zlib

import pytest
from support.pages import ARTICLE, SHELL, page

from jsgate import Gate

URL = "https://example.com/a?b=1&c=é"
JSON = {"Content-Type": "application/json"}


@pytest.fixture(params=["/v1/predict", "/predict", "/predict_batch"])
def ask(request, service):
    """Asks each route the same thing in its own way."""

    def post(html, facts=None, **options):
        facts = facts or {}
        if request.param == "/v1/predict":
            return service.http.post("/v1/predict", content=html, params=facts | options).json()
        if request.param == "/predict":
            return service.http.post("/predict", json={"html": html, **facts, **options}).json()
        answer = service.http.post(
            "/predict_batch", json={"pages": [{"html": html, **facts}], **options}
        ).json()
        return answer[0] if isinstance(answer, list) else answer

    return post


@pytest.mark.parametrize(
    ("html", "facts", "options", "action"),
    [
        (SHELL, {}, {}, "render"),
        (ARTICLE, {}, {}, "static"),
        (SHELL, {}, {"explain": True}, "render"),
        (SHELL, {}, {"render": False}, "static"),
        (ARTICLE, {}, {"threshold": 0}, "render"),
        (SHELL, {}, {"recall": 0.95}, "render"),
        (SHELL, {}, {"budget": 0}, "static"),
        (ARTICLE, {}, {"require": ["main p", "//table//td"]}, "render"),
        (ARTICLE, {}, {"require": "main p"}, "static"),
        ("", {"status": 301, "location": "/new"}, {}, "redirect"),
        (page("Forbidden"), {"status": 403}, {}, "blocked"),
        ("{}", {"content_type": "application/json"}, {}, "skip"),
    ],
    ids=lambda value: "page" if value in (SHELL, ARTICLE) else str(value)[:30],
)
def test_each_route_answers_as_the_gate_does(ask, html, facts, options, action):
    answer = ask(html, {"url": URL, **facts}, **options)
    assert answer["action"] == action
    assert answer == {"url": URL, **Gate().decide(html, URL, **facts, **options).to_dict(), "error": None}


@pytest.mark.parametrize(
    ("facts", "options", "cause"),
    [
        ({}, {"threshold": 2}, "threshold"),
        ({}, {"budget": "nan"}, "budget"),
        ({}, {"threshold": 0.5, "budget": 0.1}, "budget"),
        ({}, {"treshold": 0.5}, "treshold"),
        ({}, {"require": ["//p["]}, "//p["),
        ({"status": "fine"}, {}, "status"),
    ],
)
def test_bad_input_is_refused_by_name(ask, facts, options, cause):
    answer = ask(SHELL, facts, **options)
    assert answer["reason"] == "bad_input"
    assert cause in answer["error"]


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"{", JSON, 400, "not JSON"),
        (b"\xff\xff\xff", JSON, 400, "not JSON"),
        (b"[" * 100_000, JSON, 400, "not JSON"),
        (b"[]", JSON, 400, "JSON object"),
        (b"{}", JSON, 400, "html: Field required"),
        (b'{"html": [' + b"{}," * 400_000 + b"{}]}", JSON, 413, "outside its strings"),
        (b"<p>", {"Content-Type": "text/html"}, 415, "/v1/predict"),
        (b"{}", JSON | {"Content-Encoding": "gzip"}, 400, "gzip"),
        (gzip.compress(b"{}")[:-4], JSON | {"Content-Encoding": "gzip"}, 400, "cut short"),
        (b"{}", JSON | {"Content-Encoding": "br"}, 415, "'br'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_gets_a_4xx_that_names_the_cause(service, body, headers, status, cause):
    reply = service.http.post("/predict", content=body, headers=headers)
    assert reply.status_code == status
    assert cause in reply.json()["error"]


def test_punctuation_inside_a_page_does_not_count_as_json_structure(service):
    html = page("<script>" + '{"a\\\\": [1]},' * 200_000 + "</script>")
    assert service.http.post("/predict", json={"html": html}).status_code == 200


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("GZIP", lambda data: gzip.compress(data[:50]) + gzip.compress(data[50:])),
        ("deflate", zlib.compress),
    ],
)
def test_a_compressed_page_is_decided_like_the_plain_one(service, encoding, compress):
    packed = compress(ARTICLE.encode())
    reply = service.http.post("/v1/predict", content=packed, headers={"Content-Encoding": encoding})
    assert reply.json() == service.http.post("/v1/predict", content=ARTICLE).json()


def test_the_raw_route_reads_the_charset_from_the_header(service):
    reply = service.http.post(
        "/v1/predict",
        content=page("<p>Гавань</p>").encode("koi8-r"),
        headers={"Content-Type": "text/html; charset=koi8-r"},
        params={"require": "//p[.='Гавань']"},
    )
    assert reply.json()["action"] == "static"


@pytest.mark.parametrize(
    ("content_type", "action"), [("application/x-www-form-urlencoded", "render"), ("image/png", "skip")]
)
def test_the_raw_route_believes_any_content_type_but_curls_default(service, content_type, action):
    reply = service.http.post("/v1/predict", content=SHELL, headers={"Content-Type": content_type})
    assert reply.json()["action"] == action


def test_the_raw_route_takes_the_pages_headers_in_the_query(service):
    def post(*headers):
        return service.http.post("/v1/predict", content=page("Moved"), params={"header": headers}).json()

    assert post("Server: x", "REFRESH: 0; url=/new")["redirect_to"] == "/new"
    assert "Name: value" in post("Refresh")["error"]


def test_a_json_route_takes_options_from_the_query_too(service):
    assert service.http.post("/predict?explain=true", json={"html": SHELL}).json()["explanation"]


def test_half_a_surrogate_pair_in_crawled_text_is_no_error(service):
    body = json.dumps({"html": SHELL + "\ud83d", "url": "https://example.com/\ud83d"})
    answer = service.http.post("/predict", content=body, headers=JSON).json()
    assert (answer["action"], answer["url"]) == ("render", "https://example.com/\ud83d")


def test_a_bad_page_in_a_batch_fails_alone(service):
    nested = {"html": "<div>" * 100_000, "url": "deep"}
    pages = [{"html": SHELL, "url": "a"}, {"html": 7, "url": "b"}, None, nested, {"html": ARTICLE}]
    rows = service.http.post("/predict_batch", json={"pages": pages}).json()
    assert [(row["url"], row["action"]) for row in rows] == [
        ("a", "render"), ("b", None), (None, None), ("deep", None), (None, "static"),
    ]  # fmt: skip
    assert [row["reason"] for row in rows if row["error"]] == ["bad_input", "bad_input", "limit"]


def test_a_page_past_the_parsers_limits_gets_413(service):
    assert service.http.post("/v1/predict", content="<div>" * 100_000).status_code == 413


def test_the_service_fetches_no_url(service, site, ask):
    url = site.add("/", SHELL)
    ask(url, {"url": url})
    assert ask("", {"url": url, "status": 302, "location": site.url("/next")})["action"] == "redirect"
    assert site.requests == []


def test_a_slow_request_holds_up_neither_readyz_nor_another_page(service):
    heavy = {"html": page("<p><a href=/a>word</a></p>" * 20_000)}
    body = gzip.compress(json.dumps({"pages": [heavy] * 15}).encode())
    headers = JSON | {"Content-Encoding": "gzip", "Content-Length": len(body)}
    slow = service.begin_post("/predict_batch", headers)
    slow.send(body)
    answered = 0
    while answered < 3 and not select.select([slow.sock], [], [], 0)[0]:
        assert service.http.get("/readyz").status_code == 200
        assert service.http.post("/v1/predict", content=SHELL).status_code == 200
        answered += 1
    assert answered == 3
    assert slow.getresponse().status == 200


def test_a_heavy_raw_page_does_not_hold_up_readyz_on_an_idle_worker(service):
    body = gzip.compress(page("<p><a href=/a>word</a></p>" * 60_000).encode())
    slow = service.begin_post("/v1/predict", {"Content-Encoding": "gzip", "Content-Length": len(body)})
    slow.send(body)
    assert [service.http.get("/readyz").status_code for _ in range(2)] == [200, 200]
    assert not select.select([slow.sock], [], [], 0)[0]
    assert slow.getresponse().status == 200


def test_observe_without_memory_says_how_to_turn_it_on(service):
    reply = service.http.post("/observe", json={"url": URL, "static": SHELL, "rendered": ARTICLE})
    assert reply.status_code == 409
    assert "--memory" in reply.json()["error"]
