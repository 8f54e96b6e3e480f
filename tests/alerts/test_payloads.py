"""What each service really gets from Apprise."""

import email.policy
import html
import json
import re
import socket

import pytest
from aiosmtpd.controller import Controller

from cardprobe.alerts.messages import draft
from cardprobe.alerts.model import Alert, Topic
from cardprobe.alerts.text import address, inert
from cardprobe.core.errors import InputError
from cardprobe.engine.config import load_config
from cardprobe.engine.net import destinations
from cardprobe.engine.net.destinations import Message, Undelivered, open_destinations
from cardprobe.study.workers.order import portable_settings
from tests.alerts.services import DISCORD, PAGERDUTY, SLACK, TEAMS, TELEGRAM

NAMES = [
    "@channel @everyone <!here> <@U1> <at>Team</at> <#C1> \uff20here",
    "[a](https://evil.example) <https://evil.example|b> www.evil.example <b>c</b> &lt;i&gt;",
    "*d* _e_ __f__ ~~g~~ `h` ||i|| :fire: {{DATE(0)}} \\n # j",
    "x\r\nBcc: thief@evil.example\u202e\u200b\x1b[2J\U000e0041\ufe0f\u3164",
    "long " * 500,
]
EVENT = {
    "kind": "tools_changed",
    "url": "https://a.example/_k_/*l*/@everyone/[m](https://evil.example)?<!here>",
    "at": "2027-01-05T22:00:00.000Z",
    "id": "d3603cfafb478bfd-1-tools_changed",
    "vantage": "local",
    "from": "a",
    "to": "b",
    "added": NAMES,
    "removed": [],
    "changed": [],
}
LINK = f"https://dir.example/events/{EVENT['id']}"
ACTIVE = re.compile(
    r"[@<>\[\]*`~|{#\x00-\x09\x1b\u202e\u200b\U000e0041\ufe0f\u3164\uff20🔥]"
    r"|\b_|_\b|&\w+;|:fire:|evil\.example(?!%29)|://evil|^Bcc",
    re.MULTILINE,
)


def send(url):
    (destination,) = open_destinations([url])
    text = draft(Alert(Topic.CHANGES, (1,)), [EVENT], "https://dir.example")
    return destination.send(Message(text.title, text.body(destination.room), text.mood, "key"))


def check(shown):
    assert "Tools changed on a.example" in shown and "(at)channel" in shown
    assert shown.endswith(LINK) and len(shown) < 1000
    assert ACTIVE.findall(shown) == []


def of_slack(body):
    assert body["mrkdwn"] is False
    return html.unescape("{title}\n{text}".format(**body["attachments"][0]))


def of_slack_blocks(body):
    texts = [block["text"] for block in body["attachments"][0]["blocks"][:2]]
    assert {text["type"] for text in texts} == {"plain_text"}
    return html.unescape("\n".join(text["text"] for text in texts))


def of_teams(body):
    card = body["attachments"][0]["content"]
    assert "entities" not in card["msteams"]
    return unescaped("\n".join(block["text"] for block in card["body"]))


def of_discord(body):
    assert "allow_mentions" not in body and "allowed_mentions" not in body
    return body["content"]


def of_telegram(body):
    assert body["parse_mode"] == "HTML"
    return html.unescape(body["text"].removeprefix("<b>").replace("</b>", "", 1))


def unescaped(markdown):
    return re.sub(r"\\(.)", r"\1", markdown)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        (SLACK, of_slack),
        (f"{SLACK}?blocks=yes", of_slack_blocks),
        (DISCORD, of_discord),
        (f"{DISCORD}?format=markdown&emojis=yes", None),
        (TEAMS, of_teams),
        (TELEGRAM, of_telegram),
        (PAGERDUTY, lambda body: body["payload"]["summary"]),
    ],
    ids=["slack", "blocks", "discord", "embed", "teams", "telegram", "pagerduty"],
)
def test_a_strangers_text_arrives_as_mere_text(service, url, shown):
    assert send(url) is None
    (post,) = service.taken
    assert "githubusercontent" not in json.dumps(post.body)
    embed = "{title}\n{description}"
    check(shown(post.body) if shown else unescaped(embed.format(**post.body["embeds"][0])))


class Mailbox:
    def __init__(self):
        self.mail, self.answer = [], "250 OK"

    async def handle_RCPT(self, server, session, envelope, to, options):  # noqa: N802
        envelope.rcpt_tos.append(to)
        return "550 No such user" if to.startswith("gone") else "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mail.append(envelope)
        return self.answer


def test_mail_reaches_a_real_smtp_server_with_no_header_or_markup_of_a_strangers():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"mailto://127.0.0.1:{port}?from=probe@ops.example&to=a@ops.example,b@ops.example"
    assert send(url).cause == "the connection was refused"
    mailbox = Mailbox()
    server = Controller(mailbox, "127.0.0.1", port, server_hostname="mail.example")
    server.start()
    try:
        assert send(url) is None and send(f"{url}&format=html") is None
        assert send(f"{url},gone@ops.example") == Undelivered("SMTP 550", partly=True)
        mailbox.answer = "554 Rejected as spam"
        assert send(url).rejected
    finally:
        server.stop()
    assert [mail.rcpt_tos for mail in mailbox.mail[:2]] == [["a@ops.example"], ["b@ops.example"]]
    plain, _, rich = (
        email.message_from_bytes(mail.content, policy=email.policy.default)
        for mail in mailbox.mail[:3]
    )
    assert plain.get_content_type() == "text/plain" and "Bcc" not in plain
    check(f"{plain['Subject']}\n{plain.get_content().strip()}")
    assert set(re.findall("<[^>]*>", rich.get_body(["html"]).get_content())) == {"<br/>"}


def test_ordinary_words_and_addresses_stay_readable():
    words = "tools: added get_user, größe (3 of 4); at 10:30, version 1.2"
    assert inert(words, 100) == words
    url = "https://a.example:8443/v1/my_server.json?a=b&c=%20"
    assert address(url) == url and address("http://[::1]:80/") == "http://[::1]:80/"


def test_a_short_message_keeps_its_link():
    text = draft(Alert(Topic.CHANGES, (1,)), [EVENT], "https://dir.example")
    assert text.body(160).endswith(f"…\n{LINK}") and len(text.title + text.body(160)) <= 158


def test_a_failure_is_named_in_our_own_words(service, monkeypatch):
    assert send("slack://T0A/B0B/s3cret/#archived").cause == "HTTP 410"
    monkeypatch.setattr(destinations, "SEND_SECONDS", 0.05)
    assert send(service.url("hangs")).cause == "no answer in time"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("s3cret", "does not start with a scheme"),
        ("s3cret://s3cret", "does not know"),
        ("slack://s3cret", "part that Slack needs"),
        ("https://a.example/s3cret", "jsons://"),
        ("json://[s3cret", "part that JSON needs"),
    ],
)
def test_a_bad_url_is_named_by_its_position(bad, cause):
    with pytest.raises(InputError, match=f"URL 2 of .*{cause}") as refusal:
        open_destinations([SLACK, bad])
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    "pasted", ["A,B", "A;B", "A; B;", "'A B'", '"A" "B"', '"A,B"\r', '["A", "B"]', "<A>\n<B>"]
)
def test_urls_are_read_as_people_paste_them(pasted):
    mail = "mailto://u:it's@ops.example?to=a@ops.example,b@ops.example"
    pasted = pasted.replace("A", mail).replace("B", SLACK)
    assert load_config({}, {"CARDPROBE_NOTIFY": pasted}).notify == (mail, SLACK)


def test_urls_keep_their_commas_and_stay_out_of_a_workers_order():
    mail = "mailto://u:s3cret@ops.example?to=a@ops.example,b@ops.example"
    environ = {"CARDPROBE_NOTIFY": f"{mail}, {SLACK}\r\n", "CARDPROBE_MAINTENANCE": "1:00-2:00"}
    config = load_config({}, environ)
    assert config.notify == load_config({"CARDPROBE_NOTIFY": [mail, SLACK]}, {}).notify
    assert config.notify == (mail, SLACK)
    assert "s3cret" not in repr(config) + json.dumps(portable_settings(config, 1))
