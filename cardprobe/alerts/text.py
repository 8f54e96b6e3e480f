"""A stranger's text, made unable to mention, link or mark up in any service.

Services disagree on escapes, so each character that one of them acts on is replaced.
"""

import re
import unicodedata
from urllib.parse import quote

from cardprobe.core.text import printable

_STAR = "\N{ASTERISK OPERATOR}"
_LOOK_ALIKES = str.maketrans(
    dict.fromkeys("[{", "(")
    | dict.fromkeys("]}", ")")
    | {
        "@": "(at)",
        "`": "'",
        "*": _STAR,
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "~": "\N{TILDE OPERATOR}",
        "|": "\N{BROKEN BAR}",
        "\\": "\N{SET MINUS}",
        "#": "\N{MUSIC SHARP SIGN}",
    }
)
_BLANK_LETTERS = re.compile("[\u115f\u1160\u2800\u3164\uffa0]")
_UNSEEN = ("Mn", "Me", "Co", "Cn")  # marks can pile up, and variation selectors can carry text
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_IN_A_LINK = re.compile(
    r"(?<=\w)[.\u3002](?=[^\W\d]{2}|\d+\.\d+\.\d)"  # a domain or an IP address
    r"|(?<!\d):(?=\S)|:(?!\d\d(?!\d))(?=\S)"  # a scheme or an emoji, but not a time
    r"|&(?=\w+;)"
)


def inert(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    text = printable(unicodedata.normalize("NFKC", text[: limit + 1]), limit)
    text = "".join(char for char in text if unicodedata.category(char) not in _UNSEEN)
    text = " ".join(_BLANK_LETTERS.sub(" ", text).split()).translate(_LOOK_ALIKES)
    text = _EMPHASIS.sub("\N{DOUBLE LOW LINE}", text)
    return printable(_IN_A_LINK.sub(r"(\g<0>)", text), limit)


def address(url: str, limit: int = 200) -> str:
    """A watched URL, with all that could be markup or a second link percent-encoded."""
    scheme, _, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    quoted = quote(host, safe=":[]") + slash + quote(path, safe="/?=&%+*", errors="replace")
    quoted = _EMPHASIS.sub("%5F", quoted).replace("~", "%7E").replace("*", _STAR)
    return printable(f"{scheme}://{quoted}", limit)
