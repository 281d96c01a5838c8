"""Who may connect, and who may ask."""

import base64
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


def _host_name(header: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{header}").hostname or ""
    return ""


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return False


def _given_token(scheme: str, credentials: str) -> bytes:
    """Tika's clients can put a token only in a URL, as the password of any user."""
    if scheme == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials, validate=True).partition(b":")[2]
    return credentials.encode("latin-1") if scheme == "bearer" else b""


def check(headers: Headers, rules: Rules) -> None:
    """Any web page can make a browser post to loopback, or point its own name there and read."""
    host, origin = headers.get("host", "localhost"), headers.get("origin")
    name = _host_name(host)
    is_foreign = origin is not None and origin not in (f"http://{host}", f"https://{host}")
    if rules.token:
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        if not hmac.compare_digest(_given_token(scheme.lower(), credentials.strip()), rules.token):
            raise Refusal(401, "unauthorized", "send the token as `Authorization: Bearer TOKEN`")
        if is_foreign and scheme.lower() == "basic":  # a browser adds this one by itself
            raise Refusal(403, "forbidden", "it takes no request from another site's web page")
    elif is_foreign or (origin and not (_is_loopback(name) or _is_address(name))):
        raise Refusal(
            403,
            "forbidden",
            "a server with no token takes requests from no web page but its own, opened as"
            " localhost or by its address",
        )
    elif not rules.anonymous and not _is_loopback(name):
        raise Refusal(
            403,
            "forbidden",
            "call this server as localhost or 127.0.0.1, or start it with a token or"
            " --allow-anonymous",
        )
