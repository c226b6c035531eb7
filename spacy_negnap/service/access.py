"""Who may use the service: the address that it listens on, and its token."""

import base64
import binascii
import hmac
import ipaddress
import os
import re
import socket
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, NegnapError

_TOKEN_VARIABLE = "NEGNAP_TOKEN"
# Printable ASCII, without spaces.
_TOKEN = re.compile(r"[!-~]+")


class _AddressInfo(NamedTuple):
    """One result of `socket.getaddrinfo`."""

    family: socket.AddressFamily
    kind: socket.SocketKind
    protocol: int
    canonical_name: str
    address: tuple[Any, ...]


def read_token(file: Path | None) -> str | None:
    """Read the service's token. It is never an argument, which would show in the list of processes.

    file: The file that holds the token. With None, it comes from the variable NEGNAP_TOKEN.
    RETURNS: The token, or None if there is no file and the variable is empty or not set.
    """
    if file:
        text = file.read_text("utf-8-sig", errors="replace")
    else:
        text = os.environ.get(_TOKEN_VARIABLE, "")
        if not text:
            return None
    token = text.strip()
    if not _TOKEN.fullmatch(token):
        fix = "Give one line of ASCII letters, digits and punctuation, with no spaces."
        raise InputError(file or _TOKEN_VARIABLE, None, "it does not hold a token", fix)
    return token


def has_token(authorization: str, token: str) -> bool:
    """Whether a request gives the service's token.

    authorization: The request's header of that name. It may hold a bearer token or, from a client
        that can be given only a URL, that URL's password.
    token: The service's token.
    """
    scheme, _, credentials = authorization.partition(" ")
    offered = credentials.strip().encode()
    if scheme.lower() == "basic":
        try:
            _user, _, offered = base64.b64decode(offered).partition(b":")
        except binascii.Error:
            return False
    elif scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(offered, token.encode())


def check_exposure(address: str, *, token: str | None, waived: bool) -> None:
    """Refuse to serve other machines without a token, unless the user has asked for that.

    address: The IP address to listen on.
    token: The service's token, or None if it has none.
    waived: Whether the user gave --no-token.
    """
    if ipaddress.ip_address(address).is_loopback or token or waived:
        return
    raise NegnapError(
        f"Other machines can reach {address}, so the service needs a token. Set "
        f"{_TOKEN_VARIABLE} or give --token-file. To let anyone use it, give --no-token."
    )


def bound_socket(host: str, port: int, *, token: str | None, waived: bool) -> socket.socket:
    """Make a socket that holds the port, but does not listen yet.

    host: The name or IP address to listen on.
    port: The port to listen on. 0 is any free port.
    token: The service's token, or None if it has none.
    waived: Whether the user gave --no-token.
    """
    if not 0 <= port <= 65535:
        raise NegnapError(f"--port is {port}. Give a number up to 65535, or 0 for any free port.")
    try:
        found = _resolve(host, port)
        ip_address, *_ = found.address
        check_exposure(str(ip_address), token=token, waived=waived)
        # asyncio sends small replies at once only on a socket that names its protocol.
        listener = socket.socket(found.family, found.kind, found.protocol)
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(found.address)
    except OSError as error:
        problem = f"Cannot listen on {host}, port {port}: {error.strerror}"
        raise NegnapError(f"{problem}. Give another --host or --port.") from None
    return listener


def _resolve(host: str, port: int) -> _AddressInfo:
    results = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP)
    candidates = [_AddressInfo(*result) for result in results]
    # Where a name has both IPv4 and IPv6 addresses, more clients try the IPv4 one.
    for candidate in candidates:
        if candidate.family == socket.AF_INET:
            return candidate
    return candidates[0]
