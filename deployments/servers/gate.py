"""What stands in front of both servers: no other web page may drive them."""

import hmac
from base64 import b64encode
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from rollcast.deployments.servers.addresses import is_loopback


@dataclass(frozen=True)
class Gate:
    """
    Attributes:
        loopback_only: Refuse other host names, by which a page could pass for the same origin.
        credentials: `user:password` to ask for, where the app has no login of its own.
    """

    app: ASGIApp
    loopback_only: bool
    credentials: str | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app if scope["type"] == "lifespan" else self._refusal(scope) or self.app
        await answer(scope, receive, send)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers = Headers(scope=scope)
        host = urlsplit(f"//{headers.get('host', '')}").hostname or ""
        if (self.loopback_only and not is_loopback(host)) or _is_from_another_page(headers):
            response = PlainTextResponse("Requests from other sites are refused.", 403)
        elif not self._is_signed_in(headers):
            challenge = {"WWW-Authenticate": 'Basic realm="Rollcast", charset="UTF-8"'}
            response = PlainTextResponse("Sign in.", 401, challenge)
        else:
            return None
        return WebSocketClose() if scope["type"] == "websocket" else response

    def _is_signed_in(self, headers: Headers) -> bool:
        if self.credentials is None:
            return True
        expected = b"Basic " + b64encode(self.credentials.encode())
        return hmac.compare_digest(headers.get("authorization", "").encode(), expected)


def _is_from_another_page(headers: Headers) -> bool:
    if "origin" in headers:
        return urlsplit(headers["origin"]).netloc != headers.get("host")
    # Frames, scripts and images carry no origin. Only a followed link may come from elsewhere.
    elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return elsewhere and headers.get("sec-fetch-dest") != "document"
