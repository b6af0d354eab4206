"""The request that each chat service asks for. A webhook's path tells which service it is.

Messages quote users' data, which must not become a link or a mention in any of them.
"""

import html
import json
import re
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from urllib.request import Request

# Discord takes 2,000 characters, and an escape or an emoji counts as two. The others take more.
CHAT_CHARACTERS = 990
_DISCORD = re.compile(r"/api(/v\d+)?/webhooks/\d+/[^/]+/?")
_GOOGLE_CHAT = re.compile(r"/v1/spaces/[^/]+/messages")
_TEAMS = re.compile(r".*/triggers/manual/paths/invoke/?|/webhookb2/.*")


def request_for(url: str, fields: dict[str, Any]) -> Request:
    """`fields` hold at least the project, the status and the message."""
    address, agent = urlsplit(url), f"Rollcast/{version('rollcast')}"
    text = "{project} {status}: {message}".format_map(fields)
    # Slack and its kin read <...> as markup.
    body = fields | {"text": html.escape(text, quote=False)}
    if _DISCORD.fullmatch(address.path):
        content = re.sub(r"[\\*_~`|<>\[\]#]", r"\\\g<0>", _clipped(text))
        body = {"content": content, "allowed_mentions": {"parse": []}}
        agent = f"DiscordBot (rollcast, {version('rollcast')})"
        # Without `wait`, a message that was not saved is answered like one that was.
        query = dict(parse_qsl(address.query)) | {"wait": "true"}
        url = address._replace(query=urlencode(query)).geturl()
    elif _GOOGLE_CHAT.fullmatch(address.path):
        # It refuses fields that it does not know, and documents no escape for <.
        body = {"text": _clipped(text).translate({ord("<"): "\u2039", ord(">"): "\u203a"})}
    elif _TEAMS.fullmatch(address.path):
        # Any Power Automate flow has such an address, so the usual fields stay beside the card.
        body |= {name: _clipped(body[name]) for name in ("message", "text")}
        body |= {"type": "message", "attachments": [_adaptive_card(_clipped(text))]}
    headers = {"Content-Type": "application/json", "User-Agent": agent}
    return Request(url, json.dumps(body, ensure_ascii=False).encode(errors="replace"), headers)


def _clipped(text: str) -> str:
    return text if len(text) <= CHAT_CHARACTERS else text[:CHAT_CHARACTERS] + "…"


def _adaptive_card(text: str) -> dict[str, Any]:
    """A TextRun, because a TextBlock would read Markdown."""
    block = {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text}]}
    card = {"type": "AdaptiveCard", "version": "1.2", "body": [block]}
    card["$schema"] = "http://adaptivecards.io/schemas/adaptive-card.json"
    kind = "application/vnd.microsoft.card.adaptive"
    return {"contentType": kind, "contentUrl": None, "content": card}
