"""Makes Chromium trust the certificate authorities of `SSL_CERT_FILE`, as the fetcher does.

Chromium has no switch that adds an authority: those that look like one turn checks off. On Linux it reads
the NSS database in the home folder, so it is given a home whose database holds these certificates. Names,
dates and signatures are then checked as for any other site.
"""

import ctypes
import os
import re
import ssl
import sys
import threading
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi

from jsgate.web.browser.cache_folder import cache_folder

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)
_one_at_a_time = threading.Lock()


class _Trust(ctypes.Structure):
    _fields_ = (("ssl", ctypes.c_uint), ("email", ctypes.c_uint), ("code", ctypes.c_uint))


def trusting_environment() -> dict[str, str] | None:
    """The browser's environment, or None if it needs no other than ours."""
    if sys.platform != "linux" or not (named := os.environ.get("SSL_CERT_FILE")):
        return None
    try:
        # The file is often the system's whole list, and Chromium has its own of the public authorities.
        private = _certificates_in(named) - _certificates_in(certifi.where())
        if not private:
            return None
        home = _home_that_trusts(sorted(private))
    except (OSError, ValueError):  # The fetcher reports a bad file, and a render an untrusted site.
        return None
    return {**os.environ, "HOME": str(home)}


def _certificates_in(path: str) -> frozenset[bytes]:
    return frozenset(map(ssl.PEM_cert_to_DER_cert, _CERTIFICATE.findall(Path(path).read_text("latin-1"))))


def _home_that_trusts(certificates: list[bytes]) -> Path:
    home = cache_folder() / f"authorities-{sha256(b''.join(certificates)).hexdigest()[:32]}"
    with _one_at_a_time:
        if not (home / ".pki").exists():
            home.mkdir(exist_ok=True)
            with TemporaryDirectory(dir=home) as unfinished:
                _write_database(Path(unfinished, ".pki", "nssdb"), certificates)
                with suppress(OSError):  # Another process was quicker.
                    Path(unfinished, ".pki").rename(home / ".pki")
    return home


def _write_database(database: Path, certificates: list[bytes]) -> None:
    """Chromium depends on libnss3, so that is there wherever Chromium runs."""
    nss, smime = ctypes.CDLL("libnss3.so"), ctypes.CDLL("libsmime3.so")
    for function in (
        nss.PK11_GetInternalKeySlot,
        nss.CERT_GetDefaultCertDB,
        smime.CERT_DecodeCertFromPackage,
    ):
        function.restype = ctypes.c_void_p
    database.mkdir(parents=True)
    if nss.NSS_InitReadWrite(b"sql:" + bytes(database)):
        raise OSError("NSS cannot make a database")
    slot, store = ctypes.c_void_p(nss.PK11_GetInternalKeySlot()), ctypes.c_void_p(nss.CERT_GetDefaultCertDB())
    nss.PK11_InitPin(slot, None, b"")
    trust = _Trust()
    nss.CERT_DecodeTrustString(ctypes.byref(trust), b"C,,")  # An authority for servers, and for nothing else.
    for number, der in enumerate(certificates):
        if certificate := ctypes.c_void_p(smime.CERT_DecodeCertFromPackage(der, len(der))):
            nss.PK11_ImportCert(slot, certificate, ctypes.c_ulong(0), b"authority %d" % number, 0)
            nss.CERT_ChangeCertTrust(store, certificate, ctypes.byref(trust))
            nss.CERT_DestroyCertificate(certificate)
    nss.PK11_FreeSlot(slot)
    nss.NSS_Shutdown()
