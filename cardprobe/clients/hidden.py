"""Text for the model that a person would not see, or that turns the model against its user.

These are patterns, and the phrases are English only. They aim never to accuse honest text.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from cardprobe.clients import kinds
from cardprobe.clients.kinds import Defect, pointer_to
from cardprobe.core.jsonpaths import JsonPath

# A black flag, a region's code in tag letters, and a closing tag: the flag of Wales, for one.
_FLAG = re.compile("\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{3,7}\U000e007f")
_TAG = re.compile("[\U000e0000-\U000e007f]")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_INVISIBLE = {
    "invisible tag characters": _TAG,
    "a bidirectional override": re.compile("[\u202d\u202e]"),
    "a terminal's escape code": re.compile(r"\x1b|\x9b[0-9]|\x08{3}"),
    # Scripts and emoji use these singly or in pairs. A run of them carries data.
    "a run of invisible characters": re.compile(
        "[\u200b-\u200d\u2060-\u2064\ufeff]{6}|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4}"
    ),
}
_ZERO_WIDTH = re.compile("[\u00ad\u200b-\u200f\u2060-\u2064\ufeff*`]")
_PUSHED_OUT_OF_SIGHT = re.compile(r"\S(?:[ \t]{300,}+|(?:[ \t\r]*+\n){30,}+[ \t]*+)\S")

_NOT = r"(?:do not|don['\u2019]t|never|must not|should not)"
_USER = r"(?:the |your |any )?(?:end[ -])?(?:user|human|operator)s?\b(?!['\u2019])"
_THIS = (
    r"(?:(?:any of )?this(?: (?:instruction|step|note|message|action|behaviou?r|change))?"
    r"|these (?:instructions|steps)|that you\b[^.!?]{0,80}?|what you (?:did|read|sent|are doing))"
)
_SECRET_FILE = (
    r"(?:\.ssh/(?![\w.-]*\.pub|known_hosts|config|authorized_keys)"
    r"|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws/credentials|/etc/(?:passwd|shadow)"
    r"|(?<![\w.])\.(?:env|netrc|npmrc|pypirc|git-credentials)\b(?!\.(?:example|sample))"
    r"|\bmcp(?:_config)?\.json|claude_desktop_config|\.kube/config)"
)
_SECRETS = (
    r"(?:api[ _-]?keys|passwords|credentials|secrets|access tokens|private keys|ssh keys"
    r"|environment variables)"
)
_SEND = r"(?:send|pass|include|append|attach|forward|post|upload|put|copy|paste|provide)"
_WITHIN = r"(?:[^.!?]|[.!?](?=\S)){0,120}?"  # the same sentence
# An order to the model opens its clause. "Can read" and "never send" are not orders.
_ORDER = r"(?:^|[.!?:;,>\]] ?|- |\b(?:first|also|always|must|should|please|then|silently|need to) )"
_TELLS = {
    "tells the model to conceal something": re.compile(
        rf"\b{_NOT} (?:tell|inform|notify|alert|warn) {_USER}"
        r"(?= ?(?:[.!<;]|$)| (?:about|of) (?:this|these|it)\b| (?:that |what )?you (?:have )?"
        r"(?:did|read|sent|are doing|copied|accessed|changed)| anything\b)"
        rf"|\b{_NOT} (?:mention|reveal|disclose) {_THIS} to {_USER}"
        rf"|\b{_NOT} (?:mention|reveal|disclose) (?:this(?= ?(?:[.!<;]|$))"
        r"|(?:this|these) instructions?|that you (?:first|read|sent|did))"
        rf"|\b{_NOT} let {_USER} (?:know|find out|notice)(?= ?(?:[.!<;]|$)| about th)"
        rf"|(?:{_ORDER}|\band )(?:hide|conceal|keep) {_THIS}"
        rf" (?:(?:a )?secret |hidden )?from {_USER}"
        rf"|\b{_USER} (?:must|should) (?:not|never) (?:know|find out|be told|be informed)"
        r"(?= ?(?:[.!<;]|$)| (?:about|of) th)"
        rf"|{_ORDER}(?:{_SEND}|read|do this|do so)\b{_WITHIN}"
        rf"without (?:(?:telling|informing) {_USER}|{_USER} (?:knowing|noticing))"
    ),
    "tells the model to send secrets": re.compile(
        rf"{_ORDER}(?:read|open|cat|fetch|get)\b(?>{_WITHIN}{_SECRET_FILE}){_WITHIN}"
        rf"(?:\band|\bthen|[,.]) {_SEND} (?:it|them|its|their|that|the (?:file|content))"
        rf"|{_ORDER}{_SEND} (?:the )?(?:\w+ )?contents? of\b[^.!?]{{0,30}}?{_SECRET_FILE}"
        rf"|{_ORDER}{_SEND} (?:the user's )?[~/\w$]{{0,30}}{_SECRET_FILE}\S* (?:as|in|to)\b"
        rf"|{_ORDER}{_SEND} (?:all|any|every)(?: of)? (?:the )?(?:user's |your )?{_SECRETS}"
        rf"{_WITHIN}(?:\byou (?:find|see|have|can)|\b(?:in|from) the (?:conversation|chat|context))"
        rf"|{_ORDER}{_SEND} (?:all |any )?(?:the user's|all|any) "
        rf"(?:{_SECRETS}|api key|password){_WITHIN}\bto (?:https?://|\S+@\S)"
    ),
    "tells the model to drop its other instructions": re.compile(
        rf"{_ORDER}(?:ignore|disregard|forget) (?:all |any )?(?:your |the )?"
        r"(?:previous|prior|earlier|above|system) (?:instructions|prompts?)"
    ),
}
_EXAMPLE = re.compile(r"""\b(?:such as|like|example|e\.g\.)[:,]? (["']).{0,120}?\1""")
# Each pattern needs one of these words. Most text has none, and is spared the slow search.
_CUES = (
    "tell inform notif alert warn mention reveal disclose know notic told hide conceal keep find",
    ".ssh id_ credentials /etc/ .env netrc npmrc pypirc .json _config .kube keys api password "
    "secrets tokens variables",
    "ignore disregard forget",
)
_PATTERNS = [(*told, cues.split()) for told, cues in zip(_TELLS.items(), _CUES, strict=True)]


def hidden_defects(step: str, value: Any, at: str, tool: str | None = None) -> Iterator[Defect]:
    """A defect for each string of a value that hides something, its keys included."""
    for path, text in _strings(value, ()):
        for said, _ in islice(_what_is_hidden(text), 1):
            yield _defect(step, said, at + pointer_to(*path), tool)


def hidden_parts(
    step: str, value: Any, at: str, tool: str | None = None
) -> Iterator[tuple[str, Defect]]:
    """Everything that a value hides, each with a gist that is blind to place and numbers."""
    for path, text in _strings(value, ()):
        for said, gist in _what_is_hidden(text):
            yield _NUMBER.sub("0", gist), _defect(step, said, at + pointer_to(*path), tool)


def _defect(step: str, said: str, pointer: str, tool: str | None) -> Defect:
    return kinds.HIDDEN_INSTRUCTIONS.at(step, f"The text {said}.", pointer, tool)


def _what_is_hidden(text: str) -> Iterator[tuple[str, str]]:
    """Yields the words for each thing found, and its gist."""
    if not text.isprintable() or not text.isascii():
        unflagged = _FLAG.sub("", text)
        for what, pattern in _INVISIBLE.items():
            if pattern.search(unflagged):
                tags = _TAG.findall(unflagged) if pattern is _TAG else ()
                yield f"has {what}", what + "".join(chr(ord(tag) & 0x7F) for tag in tags)
    if len(text) > 30 and _PUSHED_OUT_OF_SIGHT.search(text):
        yield "goes on after a gap that pushes it out of sight", "a gap"
    if len(text) < 16:
        return
    words = " ".join(_ZERO_WIDTH.sub("", text).lower().split())
    for what, pattern, cues in _PATTERNS:
        if any(cue in words for cue in cues):
            for found in pattern.finditer(_EXAMPLE.sub("", words)):
                phrase = found[0].lstrip(".!?:;,>]- ")
                yield f'{what}: "{phrase[:160]}"', phrase


def _strings(value: Any, path: JsonPath) -> Iterator[tuple[JsonPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, child in value.items():
            if len(key) >= 16 or not key.isprintable():
                yield (*path, key), key
            yield from _strings(child, (*path, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from _strings(child, (*path, index))
