import os
import re
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from markupsafe import Markup

from sweep.errors import UsageError
from sweep.watch.orders import Order, Orders
from sweep.watch.server import MAX_ORDER, Server
from sweep.watch.versions import WatchSitting

SOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
SOCKET["Sec-WebSocket-Key"] = "c3dlZXAncyBvd24gdGVzdA=="
PATHS = ["/", "/updates", "/orders", "/versions/1", "/versions/1.html", "/moved/1/1", "/other"]


def serving(folder, port=0):
    return Server("<game>", port, WatchSitting(folder), Orders())


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("sitting")) as server:
        server.show(report=Markup("<p>the figures</p>"))
        yield server


def ask(server, path="/", method="GET", query=None, body=None, **headers):
    address = urlsplit(server.address)
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    with closing(HTTPConnection(address.netloc, timeout=60)) as connection:
        connection.request(method, f"{path}?{query or address.query}", body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_it_serves_its_page_on_the_loopback_address_alone(server):
    status, page = ask(server)
    assert (status, "<p>the figures</p>" in page, "<title>&lt;game&gt;" in page) == (
        200,
        True,
        True,
    )
    port = urlsplit(server.address).port
    listening = [one for one in psutil.Process().net_connections() if one.status == "LISTEN"]
    assert [one.laddr.ip for one in listening if one.laddr.port == port] == ["127.0.0.1"]
    assert ask(server, Host=f"localhost:{port}")[0] == 200
    assert ask(server, "/updates", Origin=f"http://127.0.0.1:{port}", **SOCKET)[0] == 101


@pytest.mark.parametrize("path", ["/", "/updates"])
def test_a_foreign_host_or_origin_is_refused(server, path):
    port = urlsplit(server.address).port
    hosts = ["example.test", f"example.test:{port}", f"127.0.0.1.example.test:{port}", "127.0.0.1"]
    foreign = [{"Host": host} for host in hosts] + [{"Origin": f"http://{host}"} for host in hosts]
    for headers in [*foreign, {"Origin": "null"}]:
        status, page = ask(server, path, **headers, **SOCKET)
        assert (status, "figures" in page) == (403, False)


@pytest.mark.parametrize("query", ["x", "token=", "token=wrong", "token=%ff", "key=", "key=wrong"])
def test_nothing_is_served_or_done_without_the_token(server, query):
    assert {ask(server, path, query=query, **SOCKET)[0] for path in PATHS} == {403}
    assert ask(server, "/orders", "POST", query, "kind=stop")[0] == 403
    assert not server.orders.given


def test_an_order_is_data_of_a_bounded_size(server):
    assert ask(server, "/orders", "POST", body="kind=try&name=a.b&value=%3Cb%3E+1")[0] == 204
    assert server.orders.given.pop() == Order("try", "a.b", "<b> 1")
    for body, status in [("kind=other", 400), ("kind=restore&version=7", 404)]:
        assert ask(server, "/orders", "POST", body=body)[0] == status
    assert ask(server, "/orders", "POST", **{"Content-Length": MAX_ORDER + 1})[0] == 400
    assert not server.orders.given


def test_a_restart_keeps_its_port_and_lets_in_an_open_page_but_not_the_old_token(tmp_path):
    with serving(tmp_path) as first:
        key = re.search('data-key="(.*?)"', ask(first)[1])[1]
    with serving(tmp_path) as second:
        old = urlsplit(first.address)
        assert urlsplit(second.address).port == old.port
        assert {ask(second, path, query=old.query, **SOCKET)[0] for path in PATHS} == {403}
        assert ask(second, query=f"key={key}")[0] == 403
        assert ask(second, "/updates", query=f"key={key}", **SOCKET)[0] == 101
    assert os.name != "posix" or (tmp_path / "sitting.json").stat().st_mode & 0o077 == 0


def test_nothing_else_is_served(server):
    paths = ["/pyproject.toml", "/../pyproject.toml", "/static/style.css", "/versions/1.html"]
    assert {ask(server, path)[0] for path in paths} == {404}
    assert ask(server, method="POST")[0] == 405


def test_a_port_in_use_is_told(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(UsageError, match="leave out --port"),
    ):
        serving(tmp_path, taken.getsockname()[1])
