"""The log's checkpoints, entries and proofs."""

from fastapi import APIRouter

router = APIRouter()
