"""A public web made of loopback servers and a stand-in resolver."""

import socket
from ipaddress import ip_network

from jsgate.web.fetch.addresses import AddressPolicy

PUBLIC = "127.0.0.2"
PRIVATE = "127.0.0.1"


def stand_in_policy(names=None):
    """Counts `PUBLIC` as public. `names` maps a host to an address, or to a function that gives one."""

    def resolve(host):
        if host not in (names or {}):
            raise socket.gaierror(host)
        answer = names[host]
        return (answer() if callable(answer) else answer).split()

    return AddressPolicy(resolve, (ip_network(PUBLIC),))
