"""Trust and TLS, with both clients. No search server is needed, so these tests run quickly on every Python."""

import base64
import hashlib
import ssl
from contextlib import closing
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from annotator.errors import PicdexError
from search_api.stores.base import Credentials, StoreUnavailable
from search_api.stores.elastic.connection import Connection
from tests.servers.proxy import Proxy

PEM = serialization.Encoding.PEM


def certificate(name, key, issuer, issuers_key, extension):
    subject, signer = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (name, issuer))
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(signer, subject, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(issuers_key.public_key()), False)
    return builder.sign(issuers_key, hashes.SHA256())


def authority_like_elasticsearchs(folder, host="127.0.0.1"):
    """It states no key usage. The server sends it along with its own certificate."""
    folder.mkdir()
    own_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    own = certificate("authority", own_key, "authority", own_key, x509.BasicConstraints(True, None))
    leaf = certificate(
        "node", key, "authority", own_key, x509.SubjectAlternativeName([x509.IPAddress(ip_address(host))])
    )
    secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "ca.pem").write_bytes(own.public_bytes(PEM))
    (folder / "node.pem").write_bytes(secret + leaf.public_bytes(PEM) + own.public_bytes(PEM))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "node.pem")
    fingerprint = hashlib.sha256(own.public_bytes(serialization.Encoding.DER)).hexdigest()
    return SimpleNamespace(file=str(folder / "ca.pem"), fingerprint=fingerprint, context=context)


def answering(tls):
    proxy = Proxy(SimpleNamespace(url="", is_opensearch=False), tls=tls)
    proxy.inject(lambda _: (200, {"answered": True}), times=100, path="")
    return closing(proxy)


def ask(url, **trust):
    return Connection(f"{url}/photos", Credentials(**trust)).request("GET", "/")["answered"]


@pytest.fixture(params=["", "opensearch+"], ids=["elasticsearch", "opensearch"])
def client(request):
    return request.param


@pytest.fixture
def authority(tmp_path):
    return authority_like_elasticsearchs(tmp_path / "own")


@pytest.fixture
def node(authority):
    with answering(authority.context) as proxy:
        yield proxy


def test_an_authority_without_key_usage_is_trusted_only_when_given(client, node, authority, tmp_path):
    with pytest.raises(StoreUnavailable, match="give that with --ca-cert"):
        ask(client + node.url)
    with pytest.raises(StoreUnavailable, match=r"ca\.pem must be the server's authority"):
        ask(client + node.url, ca_cert=authority_like_elasticsearchs(tmp_path / "other").file)
    assert node.requests == []
    assert ask(client + node.url, ca_cert=authority.file)


def test_the_servers_name_is_verified(client, tmp_path):
    elsewhere = authority_like_elasticsearchs(tmp_path / "own", host="127.0.0.2")
    with answering(elsewhere.context) as node, pytest.raises(StoreUnavailable, match="a name in its certificate"):
        ask(client + node.url, ca_cert=elsewhere.file)
    assert node.requests == []


def test_the_authoritys_fingerprint_will_do(node, authority):
    with pytest.raises(StoreUnavailable, match="check --ca-fingerprint"):
        ask(node.url, ca_fingerprint="0" * 64)
    assert node.requests == []
    assert ask(node.url, ca_fingerprint=authority.fingerprint)
    assert ask(node.url, ca_fingerprint=bytes.fromhex(authority.fingerprint).hex(":").upper())


def test_trust_that_cannot_be_used_is_refused(node, authority):
    for url, trust, message in [
        (node.url, {"ca_cert": __file__}, "no readable PEM file"),
        (node.url, {"ca_cert": authority.file, "ca_fingerprint": authority.fingerprint}, "not both"),
        (node.url, {"ca_fingerprint": "abc"}, "(?i)fingerprint"),
        (f"opensearch+{node.url}", {"ca_fingerprint": authority.fingerprint}, "use --ca-cert"),
        (node.url.replace("https", "http"), {"ca_fingerprint": authority.fingerprint}, "use https"),
    ]:
        with pytest.raises(PicdexError, match=message):
            ask(url, **trust)
    assert node.requests == []


def test_the_wrong_scheme_is_named(client, node):
    with pytest.raises(StoreUnavailable, match="speaks TLS; start the address with https://"):
        ask(client + node.url.replace("https", "http"))
    with answering(None) as plain, pytest.raises(StoreUnavailable, match="start the address with http://"):
        ask(client + plain.url.replace("http", "https"))


def test_a_cloud_id_says_where_the_server_is(node, authority):
    # The host is the id's second part, a dot, and its first.
    place = f"0.0.1:{node.url.rpartition(':')[2]}$127$kibana"
    cloud_id = "test:" + base64.b64encode(place.encode()).decode()
    Connection("cloud://photos", Credentials(cloud_id=cloud_id, api_key="key", ca_cert=authority.file)).request(
        "GET", "/"
    )
    assert node.requests[0].headers["authorization"] == "ApiKey key"
