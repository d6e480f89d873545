"""What the person who runs a server chooses."""

import ipaddress

from msgspec import Struct


class ServeOptions(Struct, frozen=True, kw_only=True):
    token: str = ""  # with none, nothing can be written
    local: bool = True  # bound to loopback, so that a foreign Host header means DNS rebinding
    hosts: tuple[str, ...] = ()  # further names that the server may be called by
    origins: tuple[str, ...] = ()  # other sites whose scripts may call the API, or "*"
    live_pictures: bool = False  # whether an archived picture may come from the live web


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
