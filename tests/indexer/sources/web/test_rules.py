"""Pure functions: nothing here connects to anything."""

import pytest

from annotator.errors import PicdexError
from indexer.sources.web.rules import forbidding_rule, is_allowed, is_public, web_address

NOT_PUBLIC = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 192.0.0.192
168.63.129.16 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1
64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2130706433 0x7f.1 0177.0.0.1 127.1 localhost"""


def test_only_addresses_on_the_open_internet_are_public():
    assert [address for address in NOT_PUBLIC.split() if is_public(address)] == []
    assert all(map(is_public, ("93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822")))


@pytest.mark.parametrize("url", ["file:///a.jpg", "ftp://a.example/a.jpg", "http:///a", "http://a.example:x/", ""])
def test_only_web_addresses_are_fetched(url):
    with pytest.raises(PicdexError, match="no http"):
        web_address(url)


@pytest.mark.parametrize(
    ("url", "host", "allowed"),
    [
        ("http://media.example/a", "Media.example", True),
        ("https://media.example/a", "media.example:443", True),
        ("http://[2001:db8::1]:81/a", "[2001:db8::1]:81", True),
        ("http://media.example:9200/a", "media.example:80", False),
        ("http://media.example.other.example/a", "media.example", False),
        ("http://media.example@other.example/a", "media.example", False),
    ],
)
def test_an_allowed_host_is_that_host_alone(url, host, allowed):
    assert is_allowed(web_address(url), [host]) == allowed


@pytest.mark.parametrize(
    ("headers", "rule"),
    [
        (["nofollow, NoIndex"], "noindex"),
        (["otherbot: noindex, none"], ""),
        (["otherbot: noindex", "noimageindex"], "noimageindex"),
        (["otherbot: nofollow, picdex: none"], "none"),
        (["max-snippet: 20, noai"], "noai"),
        (["unavailable_after: 25 Jun 2090 15:00:00 PST, noindex"], "noindex"),
        (["max-image-preview: none"], "max-image-preview:none"),
        (["max-image-preview:large", "all"], ""),
    ],
)
def test_robots_rules(headers, rule):
    assert forbidding_rule(headers) == rule
