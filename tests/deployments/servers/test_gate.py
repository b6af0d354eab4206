import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from rollcast.deployments.servers.gate import Gate

HERE = "127.0.0.1:4200"


async def echo(websocket):
    await websocket.accept()
    await websocket.send_text("open")


def client(**options):
    page = Route("/", lambda _: PlainTextResponse("ok"), methods=["GET", "POST"])
    app = Starlette(routes=[page, WebSocketRoute("/events", echo)])
    return TestClient(Gate(app, **{"loopback_only": True} | options), base_url=f"http://{HERE}")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"origin": f"http://{HERE}"}, 200),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "[::1]:4200"}, 200),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://127.0.0.1:8888"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "other.example:4200", "origin": "http://other.example:4200"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "image"}, 403),
    ],
)
def test_only_programs_and_the_servers_own_pages_get_through(headers, status):
    assert client().post("/", headers=headers).status_code == status


def test_another_page_cannot_open_a_websocket():
    with client().websocket_connect(f"ws://{HERE}/events") as socket:
        assert socket.receive_text() == "open"
    elsewhere = {"origin": "https://other.example"}
    with pytest.raises(WebSocketDisconnect):
        client().websocket_connect(f"ws://{HERE}/events", headers=elsewhere).__enter__()


def test_with_credentials_any_host_name_works_but_only_the_right_password():
    guarded = client(loopback_only=False, credentials="ana:sécret")
    named = {"host": "forecasts.example"}
    assert guarded.get("/", headers=named).status_code == 401
    assert guarded.get("/", headers=named, auth=("ana", "wrong")).status_code == 401
    assert guarded.get("/", headers=named, auth=("ana", "sécret")).status_code == 200
