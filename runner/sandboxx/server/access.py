"""Who may connect, and who may ask."""

import hmac
import ipaddress
import os
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from sandboxx.model.errors import ConfigError
from sandboxx.server.rules import Refusal, Rules


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def listen(host: str, port: int, *, guarded: bool) -> socket.socket:
    """Unless it is `guarded`, by a token or by the operator's word, only on loopback."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise ConfigError(f"--host cannot be {host[:60]!r}: it names no address") from None
    if not guarded and not _is_loopback(str(address[0])):
        raise ConfigError(
            f"other hosts can reach {host}, so a token is needed: use --token-file or"
            " SANDBOXX_TOKEN, or let everyone in with --allow-anonymous"
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise ConfigError(
            f"cannot listen on {host} port {port}: {os.strerror(error.errno or 0)};"
            " choose another --port or --host"
        ) from None
    # asyncio leaves this unset on a socket that it did not make, which costs an answer 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _names_this_host(header: str) -> bool:
    with suppress(ValueError):
        return _is_loopback(urlsplit(f"//{header}").hostname or "")
    return False


def check(headers: Headers, rules: Rules) -> None:
    """Any web page can make a browser post to loopback, or point its own name there and read."""
    if rules.token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), rules.token)
        if not matches or scheme.lower() != "bearer":
            raise Refusal(401, "unauthorized", "send the token as `Authorization: Bearer TOKEN`")
    elif "origin" in headers:
        raise Refusal(403, "forbidden", "a server with no token takes no request from a web page")
    elif not rules.anonymous and not _names_this_host(headers.get("host", "localhost")):
        raise Refusal(
            403,
            "forbidden",
            "call this server as localhost or 127.0.0.1, or start it with a token or"
            " --allow-anonymous",
        )
