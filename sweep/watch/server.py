"""Serves the live page, and the socket that brings its changes, to this machine alone."""

import asyncio
import errno
import hashlib
import secrets
import socket
import threading
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Self, TypeVar, get_args
from urllib.parse import quote

from markupsafe import Markup
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, Finish, HTTPError, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from sweep.errors import SweepError, UsageError
from sweep.views.report.templates import whole_page
from sweep.watch import looks
from sweep.watch.orders import Kind, Order, Orders, PageQuestion
from sweep.watch.versions import WatchSitting

HOST = "127.0.0.1"
MAX_ORDER = 1 << 17  # bytes, as for one word of a command
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
NUMBER = "([0-9]{1,9})"

T = TypeVar("T")


class PagePart(NamedTuple):
    """A part of the page. A browser that has this `digest` leaves it alone."""

    html: Markup
    digest: str

    @classmethod
    def of(cls, html: Markup) -> Self:
        return cls(html, hashlib.sha256(html.encode()).hexdigest()[:16])


class Server:
    """A context, in which it serves from a thread of its own.

    Port 0 is the one that the sitting last had, or else any free one.
    """

    def __init__(self, name: str, port: int, sitting: WatchSitting, orders: Orders) -> None:
        self._sockets = _bound(port, sitting.notes.port)
        sitting.notes.port = port = self._sockets[0].getsockname()[1]
        sitting.save()
        self.name, self.sitting, self.orders = name, sitting, orders
        self.token = secrets.token_hex(24)
        self.address = f"http://{HOST}:{port}/?token={self.token}"
        self.hosts = [f"{host}:{port}".removesuffix(":80") for host in (HOST, "localhost")]
        self.parts: dict[str, PagePart] = {}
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
        self._loop.call_soon_threadsafe(self._show, {n: PagePart.of(h) for n, h in parts.items()})

    def _show(self, parts: Mapping[str, PagePart]) -> None:
        new = {name: part for name, part in parts.items() if part != self.parts.get(name)}
        self.parts |= new
        for reader in self.readers if new else ():
            reader.send(new)

    async def _serve(self) -> None:
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        handlers = {
            "/": _Page,
            "/updates": _Updates,
            "/orders": _Ordering,
            f"/versions/{NUMBER}": _Earlier,
            rf"/versions/{NUMBER}\.(html|xlsx)": _Download,
            f"/moved/{NUMBER}/{NUMBER}": _Moved,
            ".*": _Guarded,
        }
        routes: Any = [(path, handler, {"server": self}) for path, handler in handlers.items()]
        http = HTTPServer(Application(routes, log_function=lambda _: None), max_body_size=MAX_ORDER)
        http.add_sockets(self._sockets)
        self._started.set()
        await self._stop.wait()
        http.stop()
        for reader in list(self.readers):
            reader.close()
        await http.close_all_connections()


def _bound(port: int, usual: int) -> list[socket.socket]:
    with suppress(OSError):
        return bind_sockets(port or usual, HOST)
    try:
        return bind_sockets(port, HOST)
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        fix = "choose another, or leave out --port"
        raise UsageError(f"can't serve on port {port}: {why}; {fix}") from None


class _Guarded(RequestHandler):
    """Another site can point its own name at 127.0.0.1, and another user can simply connect."""

    def initialize(self, server: Server) -> None:
        self.server = server
        self._awaited: asyncio.Future[Any] | None = None

    def set_default_headers(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        host, origin = (self.request.headers.get(name) for name in ("Host", "Origin"))
        is_ours = host in self.server.hosts and origin in (None, f"http://{host}")
        if not (is_ours and self.is_admitted()):
            raise self.refusal(403, "Open the whole address that `sweep watch` last printed.")

    def is_admitted(self) -> bool:
        return self.gives("token", self.server.token)

    def gives(self, name: str, secret: str) -> bool:
        [given, *_] = self.request.query_arguments.get(name, [b""])
        return secrets.compare_digest(given, secret.encode())

    def refusal(self, status: int, words: str) -> Finish:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        return Finish(words)

    def version(self, number: str) -> int:
        if int(number) not in (one.number for one in self.server.sitting.versions):
            raise self.refusal(404, f"There is no version {number} in this sitting.")
        return int(number)

    async def outcome(self, work: Awaitable[T]) -> T:
        self._awaited = waiting = asyncio.ensure_future(work)
        try:
            return await waiting
        except asyncio.CancelledError:
            raise Finish from None
        except (SweepError, OSError) as error:
            raise self.refusal(409, str(error)) from None

    def on_connection_close(self) -> None:
        if self._awaited:
            self._awaited.cancel()

    def write_parts(self, parts: Mapping[str, Markup]) -> None:
        self.write({name: PagePart.of(html)._asdict() for name, html in parts.items()})

    def get(self, *_: str) -> Any:
        raise HTTPError(404)


class _Page(_Guarded):
    def get(self, *_: str) -> None:
        key = self.server.sitting.notes.key
        self.write(whole_page("live/page.html", self.server.name, parts=self.server.parts, key=key))


class _Ordering(_Guarded):
    def post(self) -> None:
        field = self.get_body_argument
        kind: Any = field("kind", "")
        name, version = field("name", ""), field("version", "")
        if kind not in get_args(Kind):
            raise self.refusal(400, "There is no such order.")
        number = self.version(version[:9]) if version.isascii() and version.isdigit() else 0
        self.server.orders.given.append(Order(kind, name, field("value", ""), number))
        self.set_status(204)


class _Earlier(_Guarded):
    async def get(self, *path: str) -> None:
        looking = asyncio.to_thread(looks.earlier, self.server.sitting, self.version(path[0]))
        self.write_parts(await self.outcome(looking))


class _Download(_Guarded):
    async def get(self, *path: str) -> None:
        table, ending = self.server.sitting.table(self.version(path[0])), path[1]
        name, content = await self.outcome(asyncio.to_thread(looks.download, table, ending))
        file = quote(f"{name}-{path[0]}.{ending}", errors="replace")
        self.set_header("Content-Type", "application/octet-stream")
        self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{file}")
        self.write(content)


class _Moved(_Guarded):
    async def get(self, *path: str) -> None:
        question = PageQuestion(self.version(path[0]), self.version(path[1]))
        self.server.orders.asked.append(question)
        self.write_parts({"moved": await self.outcome(asyncio.wrap_future(question.reply))})


class _Updates(WebSocketHandler, _Guarded):
    """A page that outlived the last watch has its sitting's key, and is given the new token."""

    def is_admitted(self) -> bool:
        return super().is_admitted() or self.gives("key", self.server.sitting.notes.key)

    def open(self, *_: str, **__: str) -> None:
        self.server.readers.add(self)
        self.send(self.server.parts)

    def send(self, parts: Mapping[str, PagePart]) -> None:
        message = {"token": self.server.token, "parts": {n: p._asdict() for n, p in parts.items()}}
        with suppress(WebSocketClosedError):
            sent = self.write_message(message)
            sent.add_done_callback(lambda done: done.cancelled() or done.exception())

    def on_message(self, message: str | bytes) -> None:
        """Orders come by POST, which can be refused."""

    def on_close(self) -> None:
        self.server.readers.discard(self)
