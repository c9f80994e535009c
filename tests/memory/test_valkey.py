import json
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

import pytest
import trustme
from click.testing import CliRunner
from support.pages import ARTICLE as SERVED
from support.service import free_port, wait_until
from support.site_pages import MODEL, SITE, article, grown, teach, urls, visit
from support.valkey import PASSWORD, RunningValkey
from valkey import Connection

from jsgate import Gate, InputError
from jsgate.cli.main import main
from jsgate.memory import SiteMemory, sqlite_store, store
from jsgate.serving.service.settings import Settings
from jsgate.visit.settings import GateSettings

ARTICLE = article()
GROWN = grown(ARTICLE)
NEW = f"{SITE}/boats/new"


@pytest.fixture
def place(server):
    return server.address


@pytest.fixture
def answers_read(monkeypatch):
    """Grows by one for each answer that the test's own thread reads from a server."""
    answers, read = [], Connection.read_response

    def counted(*given, **options):
        if threading.current_thread() is threading.main_thread():
            answers.append(1)
        return read(*given, **options)

    monkeypatch.setattr(Connection, "read_response", counted)
    monkeypatch.setattr(store, "PAUSE_SECONDS", 0)
    return answers


def remembers(gate):
    return gate.decide(ARTICLE, NEW).reason == "site_memory"


def test_a_check_holds_for_a_replica_that_started_later(gate_with, monkeypatch):
    first = gate_with()
    assert "check" in [first.decide(ARTICLE, url).reason for url in urls("boats", 3)]
    monkeypatch.setattr(sqlite_store, "_PROCESS_STARTED", time.time())
    later = gate_with()
    assert not any(later.decide(ARTICLE, url).needs_js for url in urls("boats/more", 10))


def test_a_decision_takes_one_round_trip(gate_with, monkeypatch):
    gate, events = gate_with(audit_share=0.1, recall=0.9), []
    teach(gate, "boats", ARTICLE, GROWN)
    for name, letter in (("send_command", "s"), ("read_response", "r")):
        real = getattr(Connection, name)
        monkeypatch.setattr(Connection, name, lambda *a, f=real, e=letter: events.append(e) or f(*a))
    for n in range(120):
        events.clear()
        gate.decide(article("news"), f"https://site{n % 7}.example/{n}")
        assert "".join(events).count("sr") == 1


def test_keys_are_grouped_by_site_expire_and_hold_no_address(gate_with, server):
    gate = gate_with(at=server.address + "&keep_days=2")
    for url in urls("boats", 5) + urls("boats", 5, "https://inland.example"):
        visit(gate, url, ARTICLE)
    gate.memory.close()
    keys = server.client.keys()
    assert len({key.partition(b"}")[0] for key in keys} - {b"jsgate:3:counts"}) == 2
    assert all(24 * 3600 < server.client.ttl(key) <= 48 * 3600 for key in keys)
    assert not any(b"harbour" in key + server.client.dump(key) for key in keys)


def test_a_second_look_renews_the_pages_that_it_asks_about(gate_with, server):
    gate = gate_with()
    gate.decide(ARTICLE, NEW, checks=False)
    gate.memory.close()
    (key,) = server.client.keys("*}*")
    server.client.expire(key, 100)
    gate.look_again([NEW])
    assert server.client.ttl(key) > 100


def test_unchanged_evidence_is_not_sent_again(gate_with, server):
    teach(gate_with(), "boats", ARTICLE, GROWN, times=20)
    gate, sent = gate_with(), []
    for _ in range(3):
        sent.append(server.client.info("stats")["total_net_output_bytes"])
        assert remembers(gate)
    assert (sent[1] - sent[0]) - (sent[2] - sent[1]) > 500


def test_a_server_that_is_down_or_restarted_leaves_the_model_alone(gate_with, answers_read, caplog):
    with RunningValkey() as server:
        server.stop()
        gate = gate_with(at=server.address)
        for _ in range(2):
            assert gate.decide(ARTICLE, NEW) == Gate(MODEL).decide(ARTICLE, NEW)
            assert not gate.observe(NEW, ARTICLE, GROWN).stored
            server.start()
            wait_until(lambda: teach(gate, "boats", ARTICLE, GROWN).stored and remembers(gate))
            server.stop()
    assert gate.memory.faults >= 4
    assert f"Cannot use redis://127.0.0.1:{server.port}/0" in caplog.text
    assert PASSWORD not in caplog.text


def test_a_server_that_hangs_is_waited_for_once(gate_with, server, answers_read):
    gate = gate_with(at=server.address_with(socket_timeout=0.5))
    wait_until(lambda: teach(gate, "boats", ARTICLE, GROWN).stored)
    server.process.send_signal(signal.SIGSTOP)
    try:
        answers_read.clear()
        assert not any(remembers(gate) for _ in range(20))
        assert len(answers_read) == 1
    finally:
        server.process.send_signal(signal.SIGCONT)
    wait_until(lambda: remembers(gate))


def test_a_server_that_answers_slowly_is_left_alone(gate_with, server, answers_read, monkeypatch):
    gate = gate_with(at=server.address_with(socket_timeout=0.5))
    wait_until(lambda: teach(gate, "boats", ARTICLE, GROWN).stored)
    read = Connection.read_response
    with monkeypatch.context() as slow:
        slow.setattr(Connection, "read_response", lambda *given: time.sleep(0.2) or read(*given))
        answers_read.clear()
        assert [remembers(gate) for _ in range(30)][4:] == [False] * 26
        assert len(answers_read) <= 4
    wait_until(lambda: remembers(gate))


def test_a_report_that_a_full_server_cannot_take_is_not_called_stored(gate_with):
    with RunningValkey("--maxmemory", 1) as server:
        gate = gate_with(at=server.address)
        assert not gate.observe(NEW, ARTICLE, GROWN).stored
        assert "maxmemory" in gate.memory.fault


@pytest.mark.parametrize(
    "address",
    [
        "redis://:s3cret@127.0.0.1:{port}",
        "VALKEY://nobody:s3cret@127.0.0.1:{port}/1 ",
        "redis://127.0.0.1:{port}?password=s3cret",
        "redis://:s3cret/x@127.0.0.1:{port}",
        "redis://:s3cret#x@127.0.0.1:{port}",
        "redis://:s3cret@127.0.0.1:{port}?no_such=1",
        "redis://:s3cret@127.0.0.1:{port}?keep_days=0",
        "redis:/:s3cret@127.0.0.1:{port}",
        "reddis://:s3cret@127.0.0.1:{port}",
    ],
)
def test_a_wrong_password_or_address_is_refused_and_not_repeated(server, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    address = address.format(port=server.port) + ("&" if "?" in address else "?") + "socket_timeout=60"
    with pytest.raises(InputError) as refusal:
        SiteMemory(address)
    shown = traceback.format_exception(refusal.value), GateSettings(memory=address), Settings(memory=address)
    assert "s3cret" not in repr(shown)
    assert not list(tmp_path.iterdir())


def test_the_password_may_come_from_the_environment(gate_with, server, monkeypatch):
    monkeypatch.setenv("JSGATE_MEMORY_PASSWORD", PASSWORD + "\n")
    gate = gate_with(at=f"valkey://127.0.0.1:{server.port}/2?socket_timeout=60")
    assert teach(gate, "boats", ARTICLE, GROWN).stored


def test_tls_needs_a_trusted_certificate_with_the_servers_name(gate_with, tmp_path):
    authority, port, ours, theirs = trustme.CA(), free_port(), tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ours)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(theirs)
    tls = "--tls-port", port, "--tls-cert-file", theirs, "--tls-key-file", theirs, "--tls-auth-clients", "no"
    with RunningValkey(*tls) as server:
        untrusted = server.address_with(port, socket_timeout=60).replace("redis:", "rediss:")
        trusted = f"{untrusted}&ssl_ca_certs={ours}"
        gates = [gate_with(at=at) for at in (trusted, untrusted, trusted.replace("127.0.0.1", "localhost"))]
        assert [gate.observe(NEW, ARTICLE, GROWN).stored for gate in gates] == [True, False, False]


def test_a_cluster_shards_the_sites(gate_with):
    with ExitStack() as stack:
        buses = free_port(), free_port()
        nodes = [
            stack.enter_context(RunningValkey("--cluster-enabled", "yes", "--cluster-port", bus))
            for bus in buses
        ]
        for node, low in zip(nodes, (0, 8192), strict=True):
            node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", low, low + 8191)
        nodes[0].client.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[1].port, buses[1])
        wait_until(
            lambda: all(b"state:ok" in node.client.execute_command("CLUSTER", "INFO") for node in nodes)
        )
        one, other = (gate_with(at=node.address) for node in nodes)
        for site in (f"https://site{n}.example" for n in range(12)):
            check = next(url for url in urls("boats", 3, site) if one.decide(ARTICLE, url).needs_js)
            assert not any(other.decide(ARTICLE, url).needs_js for url in urls("boats/more", 3, site))
            assert one.observe(check, ARTICLE, GROWN).stored
            assert other.decide(ARTICLE, f"{site}/boats/new").reason == "site_memory"
        assert (other.memory.report().checks, one.memory.faults, other.memory.faults) == (12, 0, 0)
        assert all(node.client.keys("*evidence") for node in nodes)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_copied_file_gives_the_same_report_however_often_it_is_copied(place, tmp_path, version):
    file = shutil.copy(
        Path(__file__).parents[1] / "formats" / f"site-memory-{version}" / "memory.db", tmp_path
    )
    reports = [
        json.loads(CliRunner().invoke(main, ["memory", "--json", *arguments]).stdout)
        for arguments in ([file], [file, "--copy-to", place], [file, "--copy-to", place], [place])
    ]
    assert reports == reports[:1] * 4


def test_a_copy_adds_to_what_the_store_knows(gate_with, place, path):
    local, fleet = gate_with(at=path), gate_with()
    local.decide(ARTICLE, NEW, checks=False)
    teach(local, "boats", ARTICLE, GROWN)
    teach(fleet, "walks", article("walks"), grown(article("walks")))
    result = CliRunner().invoke(main, ["memory", str(path), "--copy-to", place])
    assert "Copied 1 site(s) and 1 page(s)" in result.stderr
    assert (fleet.look_again([NEW]), fleet.memory.report().observations) == ([NEW], 6)
    assert fleet.decide(article("walks"), f"{SITE}/walks/new").reason == "site_memory"


def test_a_crawl_uses_the_store_and_keeps_no_password(site, server, tmp_path):
    arguments = [site.add("/", SERVED), "-o", tmp_path, "--memory", server.address, "--max-renders", 0]
    result = CliRunner().invoke(main, ["crawl", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    assert server.client.keys("*}*")
    assert not any(PASSWORD.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_the_client_loads_only_for_an_address(path):
    code = f"import sys, jsgate; jsgate.Gate(memory={str(path)!r}); sys.exit('valkey' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
