import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from markupsafe import Markup

from sweep.errors import UsageError
from sweep.watch.server import Server

SOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
SOCKET["Sec-WebSocket-Key"] = "c3dlZXAncyBvd24gdGVzdA=="


@pytest.fixture(scope="module")
def server():
    with Server("<game>", 0) as server:
        server.show(report=Markup("<p>the figures</p>"))
        yield server


def ask(server, path="/", method="GET", **headers):
    with closing(HTTPConnection(urlsplit(server.address).netloc, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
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
    assert ask(server, "/updates", Origin=server.address[:-1], **SOCKET)[0] == 101


@pytest.mark.parametrize("path", ["/", "/updates"])
def test_a_foreign_host_or_origin_is_refused(server, path):
    port = urlsplit(server.address).port
    hosts = ["example.test", f"example.test:{port}", f"127.0.0.1.example.test:{port}", "127.0.0.1"]
    foreign = [{"Host": host} for host in hosts] + [{"Origin": f"http://{host}"} for host in hosts]
    for headers in [*foreign, {"Origin": "null"}]:
        status, page = ask(server, path, **headers, **SOCKET)
        assert (status, "figures" in page) == (403, False)


def test_nothing_else_is_served(server):
    paths = ["/pyproject.toml", "/../pyproject.toml", "/static/style.css", "/index.html"]
    assert {ask(server, path)[0] for path in paths} == {404}
    assert ask(server, method="POST")[0] == 405


def test_a_port_in_use_is_told():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(UsageError, match="leave out --port"),
    ):
        Server("game", taken.getsockname()[1])
