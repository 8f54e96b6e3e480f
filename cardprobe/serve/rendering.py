"""Renders the service's templates as HTML and XML responses, and answers as JSON."""

import json
import re
from functools import cache
from typing import Any

from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment
from markupsafe import Markup

from cardprobe import __version__
from cardprobe.census.present import cautions_of, is_old
from cardprobe.clients.rules import all_clients
from cardprobe.core.urls import readable
from cardprobe.engine.pages import environment, policy_hash, stylesheet
from cardprobe.monitor.events import client_name
from cardprobe.protocol.phrases import met
from cardprobe.serve import words
from cardprobe.serve.diffs import diff_lines, visible
from cardprobe.serve.records import date_of
from cardprobe.serve.schema_changes import schema_changes
from cardprobe.serve.site import Site

_STYLE = stylesheet("cardprobe.serve", "service.css", "census.css")
POLICY = (
    f"default-src 'none'; style-src '{policy_hash(_STYLE)}'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
# The environment has dealt with control codes and surrogates already.
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


class Verbatim(Response):
    """JSON as the commands print it: no response model changes it, and surrogates are escaped."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":")).encode()


def page(site: Site, template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(_render(site, template, context), status_code)


def xml(site: Site, template: str, media_type: str, **context: Any) -> Response:
    text = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", _render(site, template, context))
    return Response(text, media_type=f"{media_type}; charset=utf-8")


def _render(site: Site, template: str, context: dict[str, Any]) -> str:
    shared = {"root": site.root, "simulated": site.simulated, "style": Markup(_STYLE)}
    context["known_clients"] = all_clients()
    found = _environment().get_template(f"service/{template}")
    return found.render(shared | context, version=__version__)


@cache
def _environment() -> Environment:
    made = environment("cardprobe.serve").overlay()
    wording = (
        *(words.label, words.tone, words.status_name, words.status_tone, words.state_name),
        *(words.revision, words.headline, words.percent, words.milliseconds, words.moment),
        *(words.ago, words.gap, words.minutes, met, date_of, diff_lines, visible),
        *(words.in_path, words.web_link, words.remote_revision),
        *(words.unknown_because, words.as_said, cautions_of),
        *(words.meaning, words.last_read_as, words.at_the_target, words.demand),
        *(words.clients_by_result, client_name, readable, schema_changes),
    )
    made.filters = made.filters | {function.__name__: function for function in wording}
    made.tests = made.tests | {"old": is_old}
    return made
