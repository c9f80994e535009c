import random
import tracemalloc

from jsgate.web.fetch.settings import FetchSettings
from jsgate.web.fetch.web_file import WebFile


def test_any_seeks_and_reads_give_the_files_bytes(site):
    chance = random.Random(0)
    content = chance.randbytes(600_000)
    with WebFile(site.add("/a", content), FetchSettings()) as file:
        for start in chance.sample(range(len(content) + 9), 10):
            file.seek(start)
            assert file.readall() == content[start:]


def test_a_fast_server_does_not_fill_the_memory_of_a_slow_reader(site):
    def chunked(handler):
        handler.reply(b"", headers={"Content-Length": None, "Transfer-Encoding": "chunked"})
        for _ in range(1000):
            handler.wfile.write(block)

    block, site.routes["/"] = (b"400\r\n" + bytes(1024) + b"\r\n") * 256, chunked
    with WebFile(site.url(), FetchSettings()) as file:
        tracemalloc.start()
        assert all(file.read(1024) for _ in range(300))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 8 * 2**20
