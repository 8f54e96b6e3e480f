"""Builds the app from its routers, with the security headers and the error responses."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cardprobe import __version__
from cardprobe.serve.census.answers import NoSuchServer
from cardprobe.serve.mcp import card
from cardprobe.serve.mcp import endpoint as mcp
from cardprobe.serve.queries import bad_parameters
from cardprobe.serve.rendering import POLICY, page
from cardprobe.serve.routes import (
    api,
    census,
    census_api,
    feeds,
    log,
    metrics,
    owners,
    pages,
    registry,
)
from cardprobe.serve.site import Site

ROUTERS = [
    each.router
    for each in (pages, owners, feeds, metrics, api, log, census, census_api, registry, card)
]
_FOR_PROGRAMS = ("/api/", "/events.jsonl", "/metrics", "/openapi.json", mcp.PATH)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # an opt-out must hold at once
}


def make_app(site: Site) -> FastAPI:
    app = FastAPI(
        title="cardprobe status directory",
        version=__version__,
        servers=[{"url": site.base_url}] if site.base_url else None,
        docs_url=None,  # both stock pages load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.site = site
    for router in ROUTERS:
        app.include_router(router)
    app.add_route(mcp.PATH, mcp.McpEndpoint(), include_in_schema=False)  # type: ignore[arg-type]
    app.add_middleware(_SecurityHeaders)
    for kind in HTTPException, RequestValidationError, Exception:
        app.add_exception_handler(kind, _refuse)
    return app


class _SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        cors = _cors(scope)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in (_HEADERS | cors).items():
                    headers.setdefault(name, value)
            await send(message)

        if scope.get("method") == "HEAD":  # the server keeps its own scope, and drops the body
            scope = {**scope, "method": "GET"}
        app = Response(status_code=204) if cors and scope["method"] == "OPTIONS" else self._app
        await app(scope, receive, with_headers)


def _cors(scope: Scope) -> dict[str, str]:
    """Only the registry may be read from other origins, and only if one was asked for."""
    is_registry = scope.get("path", "").startswith(registry.PREFIX)
    return registry.CORS if is_registry and scope["app"].state.site.offers else {}


def _refuse(request: Request, error: Exception) -> Response:
    status, message, headers = 500, "This can't be shown. The server's log says why.", {}
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, dict(error.headers or {})
    elif isinstance(error, RequestValidationError):
        status, message = 400, bad_parameters(error.errors())
    more = error.suggested if isinstance(error, NoSuchServer) else {}
    if request.scope["path"].startswith(registry.PREFIX):
        status = 422 if isinstance(error, RequestValidationError) else status
        response: Response = JSONResponse(registry.problem(status, message), status)
    elif request.scope["path"].startswith(_FOR_PROGRAMS):
        response = JSONResponse({"detail": message, **more}, status)
    else:
        message = (isinstance(error, NoSuchServer) and error.brief) or message
        said = {"title": HTTPStatus(status).phrase, "message": message, **more}
        response = page(request.app.state.site, "error.html", status, **said)
    response.headers.update(headers | _HEADERS | _cors(request.scope))
    return response
