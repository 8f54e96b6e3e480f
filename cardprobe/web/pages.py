"""Renders a template as one file that asks the network for nothing."""

import base64
import hashlib
import math
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cardprobe.rule.estimate import BAR
from cardprobe.text import count, printable


def render_page(template: str, *, style: str, script: str, **context: Any) -> bytes:
    """`style` and `script` are inlined, and the page's policy allows nothing but those two."""
    css, js = stylesheet(style), _asset(script)
    policy = (
        f"default-src 'none'; style-src '{policy_hash(css)}'; script-src '{policy_hash(js)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = environment().get_template(template)
    text = page.render(style=Markup(css), script=Markup(js), policy=Markup(policy), **context)
    return text.encode(errors="replace")


def stylesheet(*names: str) -> str:
    return "".join(map(_asset, ("base.css", *names)))


def share_text(share: float) -> str:
    """With as many decimals as it takes not to be mistaken for none, all or the bar."""
    for decimals in range(1, 6):
        rounded = round(share, decimals + 2)
        if rounded not in (0, BAR, 1) or math.isclose(share, rounded, abs_tol=1e-9):
            break
    return f"{share:.{decimals}%}"


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader("cardprobe.web"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_control_codes,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    made.filters |= {
        "number": "{:,}".format,
        "share": share_text,
        "along": "{:.2%}".format,  # an SVG length
        "counted": count,
        "clipped": printable,
    }
    return made


def _without_control_codes(value: object) -> object:
    """Escaping leaves in bidi overrides, which could turn the text around them backwards."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> str:
    return (files("cardprobe.web") / "static" / name).read_text("utf-8")


def policy_hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
