"""Serves the page and its WebSocket on the loopback address, to whoever has the secret."""

import contextlib
import json
import logging
import re
import secrets
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any

from websockets import CloseCode, ConnectionClosed, Request, Response
from websockets.sync.server import ServerConnection, serve

from engine.app.remote.stream import Stream
from engine.core import jobs
from engine.core.errors import RaywalkError

LOOPBACK = "127.0.0.1"
MAX_MESSAGE_BYTES = 2048
FILES = {
    "/": ("page.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/viewer.js": ("viewer.js", "text/javascript"),
}
POLICY = "default-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
# Any port, as a tunnel may change it. Any other name could be a site that has pointed itself at this machine.
LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")

log = logging.getLogger("raywalk-server")  # apart from raywalk's, whose warnings show in the window
log.addHandler(logging.NullHandler())


@contextlib.contextmanager
def serving(stream: Stream, port: int) -> Iterator[tuple[int, str]]:
    """Gives the port, and the address to open. Its secret is after the #, which a browser sends nowhere."""
    secret = secrets.token_urlsafe(18)
    try:
        server = serve(
            lambda connection: _talk(stream, connection),
            LOOPBACK,
            port,
            process_request=lambda connection, request: _answer(connection, request, secret),
            compression=None,  # frames are compressed already
            max_size=MAX_MESSAGE_BYTES,
            close_timeout=1,
            server_header=None,
            logger=log,
        )
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise RaywalkError(
            f"cannot serve on port {port}: {reason}; --serve 0 takes any that is free"
        ) from None
    with server:
        jobs.start(jobs.Lane.STREAM, server.serve_forever)
        port = server.socket.getsockname()[1]
        yield port, f"http://{LOOPBACK}:{port}/#{secret}"


def _answer(connection: ServerConnection, request: Request, secret: str) -> Response | None:
    """None lets the WebSocket open."""
    hosts = request.headers.get_all("Host")
    if len(hosts) != 1 or not LOCAL_HOST.fullmatch(hosts[0]):
        return connection.respond(HTTPStatus.FORBIDDEN, "raywalk answers only to localhost\n")
    if request.path in FILES:
        name, kind = FILES[request.path]
        response = connection.respond(HTTPStatus.OK, Path(__file__).with_name(name).read_text("utf-8"))
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = f"{kind}; charset=utf-8"
        response.headers["Content-Security-Policy"] = POLICY
        return response
    path, _, given = request.path.partition("?")
    if path != "/stream":
        return connection.respond(HTTPStatus.NOT_FOUND, "Not found\n")
    is_own_page = request.headers.get_all("Origin") == [f"http://{hosts[0]}"]
    if is_own_page and given.isascii() and secrets.compare_digest(given, secret):
        return None
    return connection.respond(HTTPStatus.FORBIDDEN, "Open the whole address that raywalk printed\n")


def _talk(stream: Stream, connection: ServerConnection) -> None:
    def send(message: bytes | dict[str, Any]) -> None:
        try:
            connection.send(json.dumps(message) if isinstance(message, dict) else message)
        except ConnectionClosed as error:
            raise ConnectionError from error

    viewer = stream.attach(send)
    try:
        for message in connection:
            stream.receive(viewer, json.loads(message))
    except (ValueError, RecursionError) as error:
        connection.close(CloseCode.POLICY_VIOLATION, ascii(str(error))[:100])
    except ConnectionClosed:
        pass
    finally:
        stream.detach(viewer)
