"""The log's checkpoints, entries and proofs."""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Annotated

from fastapi import APIRouter, FastAPI, HTTPException, Path, Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field

from cardprobe.audit import proofs
from cardprobe.audit.entries import Entry
from cardprobe.audit.key import signed_checkpoint
from cardprobe.core.errors import InputError
from cardprobe.engine.storage.database import open_read_only
from cardprobe.engine.storage.ledger import SCHEMA, has_log
from cardprobe.engine.storage.log_format import encode
from cardprobe.engine.storage.log_tree import StoredTree
from cardprobe.engine.terminal import warn
from cardprobe.serve import logged
from cardprobe.serve.directory.snapshot import Snapshot
from cardprobe.serve.models import Model
from cardprobe.serve.queries import MAX_SEQ, FormQuery
from cardprobe.serve.routes import api
from cardprobe.serve.site import Site, ThisSite

Count = Annotated[int, Field(ge=0, le=MAX_SEQ)]


class Span(FormQuery):
    start: Count = 0
    limit: int = Field(200, ge=1, le=1000)


class InclusionQuery(FormQuery):
    index: Count
    """From 0."""
    size: Count
    """That of a checkpoint."""


class ConsistencyQuery(FormQuery):
    first: Count
    second: Count
    """The sizes of the older and the newer checkpoint."""


class LogHead(Model):
    key: str
    """The verifier key of the signed note."""
    size: int
    root: str
    checkpoint: str
    """A C2SP signed note of the size and the root."""


class LogEntries(Model):
    items: list[Entry]


class Proof(Model):
    hashes: list[str]
    """As RFC 6962 orders them, in base64."""


class Corrected(Model):
    items: list[str]
    """The ids of the endpoints that have corrections."""


@asynccontextmanager
async def _warn_of_key(app: FastAPI) -> AsyncIterator[None]:
    """Tells the operator of a lost key at once. The ledger's own faults are reported elsewhere."""
    if path := app.state.site.config.db:
        with (
            suppress(InputError, sqlite3.Error, HTTPException),
            closing(open_read_only(path, SCHEMA)[0]) as db,
        ):
            _signed(app.state.site, db)
    yield


router = APIRouter(responses=api.router.responses, lifespan=_warn_of_key)


@router.get("/log/checkpoint", include_in_schema=False)
def checkpoint(site: ThisSite) -> Response:
    return PlainTextResponse(get_log(site).checkpoint)


@router.get("/api/v1/log")
def get_log(site: ThisSite) -> LogHead:
    """The key and the latest checkpoint."""
    with site.reading() as ledger:
        return _signed(site, ledger.db)


@router.get("/api/v1/log/entries")
def list_log_entries(site: ThisSite, span: Annotated[Span, Query()]) -> LogEntries:
    with site.reading() as ledger:
        return LogEntries(items=logged.entries(ledger, span.start, span.limit))


@router.get("/api/v1/log/inclusion")
def prove_inclusion(site: ThisSite, asked: Annotated[InclusionQuery, Query()]) -> Proof:
    """That an entry is in the tree of this size."""
    if asked.index >= asked.size:
        raise HTTPException(400, "Bad parameter index: it must be less than size.")
    with site.reading() as ledger:
        path = proofs.inclusion(_tree(ledger, "size", asked.size), asked.index, asked.size)
    return Proof(hashes=list(map(encode, path)))


@router.get("/api/v1/log/consistency")
def prove_consistency(site: ThisSite, asked: Annotated[ConsistencyQuery, Query()]) -> Proof:
    """That the second tree extends the first."""
    if asked.first > asked.second:
        raise HTTPException(400, "Bad parameter first: it must not be more than second.")
    with site.reading() as ledger:
        path = proofs.consistency(_tree(ledger, "second", asked.second), asked.first, asked.second)
    return Proof(hashes=list(map(encode, path)))


@router.get("/api/v1/log/corrected")
def list_corrected(site: ThisSite) -> Corrected:
    with site.reading() as ledger:
        return Corrected(items=logged.corrected(ledger))


@router.get("/api/v1/events/{seq}/entry")
def get_event_entry(site: ThisSite, seq: Annotated[int, Path(ge=0, le=MAX_SEQ)]) -> Entry:
    """The event's entry in the log."""
    with site.reading() as ledger:
        index = logged.place_of(ledger, seq)
        for entry in [] if index is None else logged.entries(ledger, index, 1):
            return entry
    raise HTTPException(404, "There is no such event in this directory's log.")


def _signed(site: Site, db: sqlite3.Connection) -> LogHead:
    assert site.config.db
    if not has_log(db):
        raise HTTPException(404, "This directory has no log yet: its ledger is not upgraded.")
    try:
        key, signed = signed_checkpoint(db, site.config.db)
    except InputError as error:
        warn(f"no checkpoint can be signed: {error}")  # the path is not for visitors
        raise HTTPException(503, "The log's key is lost, unreadable or not its own.") from None
    return LogHead(key=str(key), size=signed.size, root=encode(signed.root), checkpoint=signed.note)


def _tree(ledger: Snapshot, name: str, size: int) -> StoredTree:
    tree = StoredTree(ledger.db)
    if size > (held := tree.get_size()):
        raise HTTPException(400, f"Bad parameter {name}: the log's size is {held}.")
    return tree
