"""Builds the app from its routers, with the common headers and the error responses."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from cardprobe import __version__
from cardprobe.serve.census.answers import NoSuchServer
from cardprobe.serve.headers import CommonHeaders, ETags, headers_for
from cardprobe.serve.mcp import card
from cardprobe.serve.mcp import endpoint as mcp
from cardprobe.serve.queries import bad_parameters
from cardprobe.serve.rendering import page
from cardprobe.serve.routes import (
    api,
    census,
    census_api,
    feeds,
    health,
    log,
    metrics,
    owners,
    pages,
    registry,
)
from cardprobe.serve.site import Site

_FEATURES = pages, owners, feeds, health, metrics, api, log, census, census_api, registry, card
ROUTERS = [each.router for each in _FEATURES]
_FOR_PROGRAMS = (
    *("/api/", "/log/", "/events.jsonl", "/openapi.json"),
    *(health.PATH, metrics.PATH, mcp.PATH),
)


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
    app.add_middleware(CommonHeaders)
    app.add_middleware(ETags)  # the outer one, since it reads Cache-Control
    for kind in HTTPException, RequestValidationError, Exception:
        app.add_exception_handler(kind, _refuse)
    return app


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
    # A 500 passes through no middleware.
    response.headers.update(headers | headers_for(request.scope, status))
    return response
