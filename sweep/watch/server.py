"""Serves the live page, and the socket that brings its changes, to this machine alone."""

import asyncio
import errno
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Self
from uuid import uuid4

from markupsafe import Markup
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from sweep.errors import UsageError
from sweep.views.report.templates import whole_page

HOST = "127.0.0.1"
PARTS = ("mistake", "report", "status", "moved")
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Part(NamedTuple):
    """A part of the page. A browser that has this `version` leaves it alone."""

    html: Markup
    version: str


class Server:
    """A context, in which it serves from a thread of its own. Port 0 is any free one."""

    def __init__(self, name: str, port: int) -> None:
        try:
            self._sockets = bind_sockets(port, HOST)
        except OSError as error:
            why = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            fix = "choose another, or leave out --port"
            raise UsageError(f"can't serve on port {port}: {why}; {fix}") from None
        port = self._sockets[0].getsockname()[1]
        self.name, self.address = name, f"http://{HOST}:{port}/"
        self.hosts = [f"{host}:{port}".removesuffix(":80") for host in (HOST, "localhost")]
        self.parts = dict.fromkeys(PARTS, Part(Markup(), ""))
        self.readers: set[_Updates] = set()

    def __enter__(self) -> Self:
        self._started = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve()], daemon=True)
        self._thread.start()
        self._started.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def show(self, **parts: Markup) -> None:
        """From any thread: replace these parts, on every open page."""
        self._loop.call_soon_threadsafe(self._show, parts)

    def _show(self, parts: Mapping[str, Markup]) -> None:
        new = {n: Part(h, uuid4().hex) for n, h in parts.items() if h != self.parts[n].html}
        self.parts |= new
        for reader in self.readers if new else ():
            reader.send(new)

    async def _serve(self) -> None:
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        own = {"server": self}
        routes: Any = [("/", _Page, own), ("/updates", _Updates, own), (".*", _Guarded, own)]
        http = HTTPServer(Application(routes, log_function=lambda _: None), max_body_size=1024)
        http.add_sockets(self._sockets)
        self._started.set()
        await self._stop.wait()
        http.stop()
        for reader in list(self.readers):
            reader.close()
        await http.close_all_connections()


class _Guarded(RequestHandler):
    """Another site can point its own name at 127.0.0.1, or open a socket from its own page."""

    def initialize(self, server: Server) -> None:
        self.server = server

    def set_default_headers(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        host, origin = (self.request.headers.get(name) for name in ("Host", "Origin"))
        if host not in self.server.hosts or origin not in (None, f"http://{host}"):
            raise HTTPError(403)

    def get(self) -> Any:
        raise HTTPError(404)


class _Page(_Guarded):
    def get(self) -> None:
        self.write(whole_page("live.html", self.server.name, parts=self.server.parts))


class _Updates(WebSocketHandler, _Guarded):
    def open(self, *_: str, **__: str) -> None:
        self.server.readers.add(self)
        self.send(self.server.parts)

    def send(self, parts: Mapping[str, Part]) -> None:
        with suppress(WebSocketClosedError):
            sent = self.write_message({name: part._asdict() for name, part in parts.items()})
            sent.add_done_callback(lambda done: done.cancelled() or done.exception())

    def on_message(self, message: str | bytes) -> None:
        """The page has nothing to say."""

    def on_close(self) -> None:
        self.server.readers.discard(self)
