"""Whom to trust, and what to say when a server and an address disagree about TLS."""

import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from annotator.errors import PicdexError
from search_api.stores.base import Credentials

USE_HTTPS = "the port speaks TLS; start the address with https://, and give its own authority with --ca-cert"
_GREETING_SECONDS = 2.0


def check_trust(url: str, is_opensearch: bool, credentials: Credentials) -> None:
    """Refuses a certificate or a fingerprint that could not be used."""
    if credentials.ca_cert and credentials.ca_fingerprint:
        raise PicdexError("Give either a CA certificate or its fingerprint, not both; check the PICDEX_ variables too.")
    if credentials.ca_cert and not Path(credentials.ca_cert).exists():
        raise PicdexError(
            f"The CA certificate {credentials.ca_cert} does not exist; every worker needs it at that path."
        )
    if (credentials.ca_cert or credentials.ca_fingerprint) and url.startswith("http:"):
        raise PicdexError("A CA certificate was given, but the address is not encrypted: use https.")
    if credentials.ca_fingerprint and is_opensearch:
        raise PicdexError("OpenSearch's client cannot trust an authority by its fingerprint: use --ca-cert.")


def trusting(ca_cert: str) -> ssl.SSLContext:
    """Verifies a server's chain and name against this authority."""
    try:
        context = ssl.create_default_context(cafile=ca_cert)
    except OSError as error:
        raise PicdexError(f"The CA certificate {ca_cert} is no readable PEM file ({error.strerror}).") from None
    # Since 3.13 Python demands a key usage, which the authorities that Elasticsearch made until 2025 do not state.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def explain_failure(failure: str, credentials: Credentials) -> str:
    """A failed handshake, with its cure."""
    if "WRONG_VERSION_NUMBER" in failure or "RECORD_LAYER_FAILURE" in failure:
        return "the port does not speak TLS; start the address with http://"
    if credentials.ca_fingerprint:
        cure = "check --ca-fingerprint, or give the authority's certificate with --ca-cert"
    elif credentials.ca_cert:
        cure = f"{credentials.ca_cert} must be the server's authority, and the address a name in its certificate"
    else:
        cure = "if the server has its own authority, give that with --ca-cert or --ca-fingerprint"
    return f"TLS failed ({failure}); {cure}"


def speaks_tls(url: str) -> bool:
    """Whether the port of this plain address answers a handshake. Nothing else is sent."""
    parts = urlsplit(url)
    try:
        with socket.create_connection((parts.hostname, parts.port or 80), _GREETING_SECONDS) as plain:
            ssl.create_default_context().wrap_socket(plain, server_hostname=parts.hostname).close()
    except ssl.SSLCertVerificationError:
        return True
    except OSError:
        return False
    return True
