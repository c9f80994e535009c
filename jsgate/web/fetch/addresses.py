"""Decides which addresses may be reached.

The user may name a private address, but a public page may not lead to one. A link-local address is always
refused, because that is where cloud machines hand out their credentials.
"""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from ada_url import URL
from anyio import to_thread

from jsgate.web.fetch.fetched import FetchError

Resolver = Callable[[str], Sequence[str]]
"""Gives a host name's IP addresses, or raises `OSError`."""

# IPv4-mapped, IPv4-compatible and NAT64 addresses reach the IPv4 address in their last 32 bits.
_CARRY_IPV4 = (IPv6Network("::ffff:0:0/96"), IPv6Network("::/96"), IPv6Network("64:ff9b::/96"))


def is_web_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def system_resolver(host: str) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


@dataclass(frozen=True, slots=True)
class AddressPolicy:
    """Call `check` on every URL that a page leads to, whether by redirect, link or subresource.

    A name can resolve differently each time. So the caller should connect to the addresses that the check
    returned, and judge whether a page is private by the address that served it.
    """

    resolver: Resolver = system_resolver
    public_networks: tuple[IPv4Network | IPv6Network, ...] = ()
    """Private networks to treat as part of the public web."""

    def is_private(self, address: str) -> bool:
        """Whether an IP address is loopback, link-local, private or otherwise off the public web."""
        ip = _reached_by(address)
        if any(ip in network for network in self.public_networks):
            return False
        return not ip.is_global or ip.is_multicast or ip.is_reserved or getattr(ip, "is_site_local", False)

    def check(self, url: str, *, allow_private: bool = False) -> list[str]:
        """Return the addresses at which a URL's host may be reached.

        Raises `FetchError` with the code `private_address`, `link_local_address`, `dns` or `bad_url`.
        """
        try:
            # This parses as a browser does, and so reads 0x7f.1 and 2130706433 as 127.0.0.1.
            host = URL(url).hostname.strip("[]")
        except ValueError:
            raise FetchError("bad_url", f"not a valid URL: {url!r}") from None
        answers = self._resolve(host)
        # A machine on the local network often has a link-local address beside its ordinary one.
        addresses = [address for address in answers if not _reached_by(address).is_link_local]
        if not addresses:
            raise FetchError("link_local_address", f"refused: {host} is a link-local address")
        if not allow_private and any(map(self.is_private, answers)):
            raise FetchError("private_address", f"refused: {host} is a private address")
        return addresses

    async def acheck(self, url: str, *, allow_private: bool = False) -> list[str]:
        """`check`, with any DNS lookup on a thread."""
        with suppress(ValueError):
            ip_address(URL(url).hostname.strip("[]"))
            return self.check(url, allow_private=allow_private)
        return await to_thread.run_sync(
            lambda: self.check(url, allow_private=allow_private), abandon_on_cancel=True
        )

    def _resolve(self, host: str) -> list[str]:
        try:
            return [str(ip_address(host))]
        except ValueError:
            pass
        # Browsers send these to loopback without asking DNS (RFC 6761).
        if host.rstrip(".").rpartition(".")[2] == "localhost":
            return ["127.0.0.1", "::1"]
        try:
            return list(self.resolver(host))
        except (OSError, UnicodeError) as error:
            raise FetchError("dns", f"cannot resolve {host}") from error


def _reached_by(address: str) -> IPv4Address | IPv6Address:
    """Parse an address. For an IPv6 address that wraps an IPv4 one, return the IPv4 one."""
    ip = ip_address(address.strip("[]"))
    if isinstance(ip, IPv6Address):
        return IPv4Address(ip.packed[-4:]) if any(ip in n for n in _CARRY_IPV4) else ip.sixtofour or ip
    return ip
