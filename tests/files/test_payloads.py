import gzip
import random
import zlib

import brotli
import pytest

from jsgate.files.payloads import decode_body, zstd

CONTENT = random.Random(1).randbytes(150_000).hex().encode()
ENCODED = {
    "gzip": ("gzip", gzip.compress(CONTENT)),
    "gzip members": ("X-GZip", gzip.compress(CONTENT[:100]) + gzip.compress(CONTENT[100:])),
    "zlib": ("deflate", zlib.compress(CONTENT)),
    "bare deflate": ("deflate", zlib.compress(CONTENT, wbits=-15)),
    "brotli": ("br", brotli.compress(CONTENT, quality=1)),
    "zstd frames": ("zstd", zstd.compress(CONTENT[:100]) + zstd.compress(CONTENT[100:])),
    "twice": ("gzip, br", brotli.compress(gzip.compress(CONTENT), quality=1)),
}


@pytest.mark.parametrize(("encoding", "body"), ENCODED.values(), ids=ENCODED)
def test_a_body_is_whole_only_if_its_stream_ends_within_the_limit(encoding, body):
    assert decode_body(body, encoding) == (CONTENT, False)
    for end in (len(body) - 1, len(body) * 2 // 3):
        content, cut = decode_body(body[:end], encoding)
        assert cut and content and CONTENT.startswith(content)
    assert decode_body(body, encoding, 200_000) == (CONTENT[:200_001], True)
    assert decode_body(body, encoding, len(CONTENT)) == (CONTENT, False)
    assert decode_body(b"", encoding) == (b"", False)


@pytest.mark.parametrize("encoding", ["gzip", "br", "zstd"])
def test_a_body_in_another_encoding_is_refused(encoding):
    assert decode_body(b"<!DOCTYPE html><p>Plain text, whatever the header says</p>", encoding) is None


def test_padding_and_unknown_encodings_are_passed_over():
    assert decode_body(gzip.compress(b"a") + b"\r\n\0", "gzip") == (b"a", False)
    assert decode_body(b"a", "utf-8, identity") == (b"a", False)
