import asyncio
import gzip
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.requests import Request
from support.pages import SHELL
from support.service import RunningService, wait_until

from jsgate import LimitError
from jsgate.serving.client import Client
from jsgate.serving.service import intake
from jsgate.serving.service.access import Refusal
from jsgate.serving.service.intake import Intake
from jsgate.serving.service.limits import HELD_BODIES
from jsgate.serving.service.settings import Settings

LIMIT = 10_000
AUTH = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def guarded():
    flags = ("--max-body", LIMIT, "--max-batch", 3, "--concurrency", 2)
    with RunningService(*flags, env={"JSGATE_TOKEN": "sesame"}) as running:
        yield running


def decide(service, body=SHELL, **headers):
    return service.http.post("/v1/predict", content=body, headers=AUTH | headers)


@pytest.mark.parametrize("path", ["/v1/predict", "/predict", "/predict_batch", "/observe"])
@pytest.mark.parametrize("given", [None, b"Bearer sesam", b"Basic sesame", b"Bearer s\xe9same"])
def test_a_missing_or_wrong_token_gets_401(guarded, path, given):
    reply = guarded.http.post(path, json={}, headers={"Authorization": given} if given else {})
    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_the_client_sends_the_token_and_does_not_hide_a_wrong_one(guarded):
    with Client(guarded.url, token="sesame") as client:
        assert client.decide(SHELL).action == "render"
    with Client(guarded.url, token="barley") as client, pytest.raises(ValueError, match="token"):
        client.decide(SHELL)


def test_the_client_drops_the_newline_of_a_token_read_from_a_file(guarded):
    with Client(guarded.url, token="sesame\n") as client:
        assert client.decide(SHELL).action == "render"


def test_probes_and_metrics_need_no_token(guarded):
    assert [guarded.http.get(path).status_code for path in ("/livez", "/readyz", "/metrics")] == [200] * 3


@pytest.mark.parametrize(("size", "status"), [(LIMIT, 200), (LIMIT + 1, 413)])
def test_the_body_limit_is_exact_with_and_without_gzip(guarded, size, status):
    assert decide(guarded, b" " * size).status_code == status
    assert decide(guarded, gzip.compress(b" " * size), **{"Content-Encoding": "gzip"}).status_code == status


def test_a_declared_length_is_refused_before_the_body_is_sent(guarded):
    reply = guarded.begin_post("/v1/predict", AUTH | {"Content-Length": 10**12}).getresponse()
    assert reply.status == 413
    assert "10,000 bytes" in json.load(reply)["error"]


@pytest.mark.parametrize(
    ("chunk", "encoding"),
    [(b" " * (LIMIT + 1), "identity"), (gzip.compress(b" " * 10**6)[:500], "gzip")],
    ids=["plain", "gzip"],
)
def test_a_stream_is_refused_before_it_ends(guarded, chunk, encoding):
    headers = AUTH | {"Transfer-Encoding": "chunked", "Content-Encoding": encoding}
    upload = guarded.begin_post("/v1/predict", headers)
    upload.send(b"%x\r\n%s\r\n" % (len(chunk), chunk))
    assert upload.getresponse().status == 413


@pytest.mark.parametrize(("count", "status"), [(0, 200), (3, 200), (4, 413)])
def test_the_batch_limit_is_exact(guarded, count, status):
    reply = guarded.http.post("/predict_batch", json={"pages": [{"html": SHELL}] * count}, headers=AUTH)
    assert reply.status_code == status


def test_a_full_worker_answers_429_until_its_clients_leave(guarded):
    uploads = [guarded.hold_request(5, AUTH) for _ in range(2)]
    refused = decide(guarded)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert guarded.http.get("/readyz").status_code == 200
    for upload in uploads:
        upload.close()
    wait_until(lambda: decide(guarded).status_code == 200)
    assert "Traceback" not in guarded.log()


def test_requests_that_come_together_are_all_admitted_before_one_counts_as_alone():
    async def alone(door):
        async with door.admit(request_of([b"<p>"])):
            return await door.alone()

    async def main():
        door = Intake(Settings())
        return await alone(door), (await asyncio.gather(alone(door), alone(door)))[0]

    assert asyncio.run(main()) == (True, False)


def request_of(chunks, encoding="identity", *, ends=True):
    messages = [{"type": "http.request", "body": chunk, "more_body": True} for chunk in chunks]

    async def receive():
        if messages:
            return messages.pop(0)
        return {"type": "http.request"} if ends else await asyncio.Future()

    return Request({"type": "http", "headers": [(b"content-encoding", encoding.encode())]}, receive)


def read(request):
    async def admit():
        async with Intake(Settings(max_body=LIMIT)).admit(request) as body:
            return body

    return asyncio.run(admit())


@given(st.lists(st.binary(max_size=300), min_size=1, max_size=3), st.integers(1, 100))
def test_gzip_reads_the_same_however_it_is_split(members, step):
    packed = b"".join(map(gzip.compress, members))
    chunks = [packed[start : start + step] for start in range(0, len(packed), step)]
    assert read(request_of(chunks, "gzip")) == b"".join(members)


def test_gzip_is_not_expanded_past_the_limit():
    request = request_of([gzip.compress(bytes(20_000_000))], "gzip")
    tracemalloc.start()
    with pytest.raises(LimitError):
        read(request)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


def test_a_stalled_upload_gets_408(monkeypatch):
    monkeypatch.setattr(intake, "UPLOAD_SECONDS", 0.01)
    with pytest.raises(Refusal) as refused:
        read(request_of([b"<p>"], ends=False))
    assert refused.value.status == 408


def test_held_bytes_are_limited_and_given_back():
    door = Intake(Settings(max_body=LIMIT))

    async def hold(count):
        async with door.admit(request_of([bytes(LIMIT)])):
            return 1 + (await hold(count - 1) if count > 1 else 0)

    with pytest.raises(Refusal) as refused:
        asyncio.run(hold(HELD_BODIES + 1))
    assert refused.value.status == 429
    assert asyncio.run(hold(HELD_BODIES)) == HELD_BODIES
