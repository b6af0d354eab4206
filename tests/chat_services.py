"""Stand-ins on loopback for chat services. Each refuses what its service's reference does."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit


def discord(request, body, size):
    assert re.match(r"DiscordBot \(\S+, \S+\)", request.headers["User-Agent"])
    assert 0 < len(body.get("content", "").encode("utf-16-le")) // 2 <= 2000
    # Without `wait`, a message that was not saved returns no error.
    assert parse_qs(urlsplit(request.path).query).get("wait") == ["true"]
    assert body.get("allowed_mentions") == {"parse": []} or "@everyone" not in body["content"]
    assert not re.search(r"(?<!\\)\[.*\]\(", body["content"]), "it would show a link"
    return re.sub(r"\\(\W|_)", r"\1", body["content"])


def google_chat(request, body, size):
    assert set(body) <= {"text", "thread", "cardsV2"}, "Cannot find field"
    assert size <= 32_000
    assert not re.search("<.*>", body["text"]), "it would show a mention or a link"
    return body["text"]


def teams(request, body, size):
    assert size <= 28_000
    assert body["type"] == "message"
    (attachment,) = body["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    card = attachment["content"]
    assert card["type"] == "AdaptiveCard" and "1.2" <= card["version"] <= "1.5"
    # A TextBlock would read Markdown. A TextRun does not.
    runs = [run for block in card["body"] for run in block["inlines"]]
    assert {run["type"] for run in runs} == {"TextRun"}
    return "".join(run["text"] for run in runs)


_TRIGGER = "triggers/manual/paths/invoke?api-version=1&sig=t0ps3cret"
SERVICES = {
    "discord": ("/api/webhooks/123/t0ps3cret", discord),
    "discord thread": ("/api/v10/webhooks/123/t0ps3cret?thread_id=4", discord),
    "google chat": ("/v1/spaces/AAAA/messages?key=k&token=t0ps3cret", google_chat),
    "teams": (f"/powerautomate/automations/direct/workflows/ab12/{_TRIGGER}", teams),
}


@contextmanager
def answering(answer):
    """Yields a server's address. `answer(request, body)` gives a status and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, headers = answer(
                self, self.rfile.read(int(self.headers["Content-Length"] or 0))
            )
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def chat_service(name):
    """Yields a webhook's URL, and the messages that the channel shows."""
    (path, show), shown = SERVICES[name], []

    def answer(request, body):
        try:
            assert request.path.startswith(path)
            assert request.headers["Content-Type"].startswith("application/json")
            shown.append(show(request, json.loads(body), len(body)))
        except (AssertionError, KeyError):
            return 400, {}
        return 200, {}

    with answering(answer) as address:
        yield address + path, shown
