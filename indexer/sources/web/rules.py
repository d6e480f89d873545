"""Which addresses may be connected to, and which answers may be kept. Nothing here touches the network."""

import re
from collections.abc import Collection, Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from annotator.errors import PicdexError

AGENT = "picdex"

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python's own list lacks parts of the first in older releases. The second is a cloud's service for its own machines.
_NOT_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
_FORBIDDING = frozenset(("none", "noindex", "noimageindex", "noai", "noimageai", "max-image-preview:none"))
_FOR_ONE_AGENT = re.compile(r"(?!max-|unavailable_after)([a-z][\w-]*):(.*)")


def is_public(address: str) -> bool:
    """Whether an IP address is one host on the open internet. False for any other text, such as `0x7f.1`."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, IPv6Address):
        if inner := ip.ipv4_mapped or ip.sixtofour or (IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None):
            return is_public(str(inner))
        return ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _NOT_PUBLIC)


def web_address(url: str) -> URL:
    """The address, with its escapes as they are. Raises PicdexError unless it is http(s) and has a host."""
    try:
        parsed = URL(url, encoded=True)
        if parsed.scheme in ("http", "https") and parsed.host and parsed.port:
            return parsed
    except ValueError:
        pass
    raise PicdexError("it leads to no http(s) address")


def is_allowed(url: URL, hosts: Collection[str]) -> bool:
    """Whether the owner named this address's host: as `HOST`, or as `HOST:PORT` for one port."""
    names = {url.host, url.host_subcomponent}
    return any(host.lower() in (name, f"{name}:{url.port}") for host in hosts for name in names)


def forbidding_rule(headers: Iterable[str]) -> str:
    """The rule among `X-Robots-Tag` values that forbids picdex to keep a picture; empty if there is none."""
    for header in headers:
        agent = AGENT
        for rule in re.sub(r"\s*:\s*", ":", header.lower()).replace(",", " ").split():
            if scoped := _FOR_ONE_AGENT.fullmatch(rule):
                agent, rule = scoped.groups()
            if agent == AGENT and rule in _FORBIDDING:
                return rule
    return ""
