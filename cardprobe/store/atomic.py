"""Files written whole or not at all."""

import contextlib
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path


def write_whole(path: Path, chunks: Iterable[bytes]) -> str:
    """Replaces the file in one step, and returns the SHA-256 of its content in hex."""
    # A fixed name, so that the next write reuses what a killed one left. It is a digest because
    # the file's own name may already be as long as a name can be.
    draft = path.with_name(f".{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}.tmp")
    digest = hashlib.sha256()
    try:
        with draft.open("wb") as file:
            for chunk in chunks:
                file.write(chunk)
                digest.update(chunk)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise
    return digest.hexdigest()
