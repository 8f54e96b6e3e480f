"""The log's RFC 6962 Merkle tree: pymerkle's, kept in the ledger or in memory."""

import sqlite3

from pymerkle import BaseMerkleTree

_SMALLEST_STORED = 16
_HASH_BYTES = 32


class _Tree(BaseMerkleTree):  # type: ignore[misc]
    """pymerkle counts leaves from 1, and the ranges of subtrees from 0."""

    def _encode_entry(self, data: str) -> bytes:
        return data.encode(errors="surrogatepass")

    def _get_leaf(self, index: int) -> bytes:
        return self._get_leaves(index - 1, 1)[0]

    def _get_leaves(self, offset: int, width: int) -> list[bytes]:
        raise NotImplementedError


class MemoryTree(_Tree):
    """Holds only the leaves' hashes."""

    def __init__(self) -> None:
        super().__init__()
        self._hashes = bytearray()

    def _store_leaf(self, data: str, digest: bytes) -> int:
        self._hashes += digest
        return self._get_size()

    def _get_leaves(self, offset: int, width: int) -> list[bytes]:
        starts = range(offset * _HASH_BYTES, (offset + width) * _HASH_BYTES, _HASH_BYTES)
        return [bytes(self._hashes[start : start + _HASH_BYTES]) for start in starts]

    def _get_size(self) -> int:
        return len(self._hashes) // _HASH_BYTES


class StoredTree(_Tree):
    """Stores each subtree's hash as it fills, so a root or a proof reads only a few rows."""

    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__()
        self._db = db

    def _store_leaf(self, data: str, digest: bytes) -> int:
        size, width = self._get_size() + 1, _SMALLEST_STORED
        self._db.execute("INSERT INTO log VALUES (?, ?)", (size - 1, data))
        while size % width == 0:
            row = width, size - width, self._from_halves(size - width, width)
            self._db.execute("INSERT OR REPLACE INTO log_nodes VALUES (?, ?, ?)", row)
            width *= 2
        return size

    def _get_subroot(self, offset: int, width: int) -> bytes:
        if width < _SMALLEST_STORED:
            return bytes(self._get_subroot_uncached(offset, width))
        query = "SELECT hash FROM log_nodes WHERE width = ? AND start = ?"
        row = self._db.execute(query, (width, offset)).fetchone()
        return bytes(row[0]) if row else self._from_halves(offset, width)

    def _from_halves(self, offset: int, width: int) -> bytes:
        half = width // 2
        halves = self._get_subroot(offset, half), self._get_subroot(offset + half, half)
        return bytes(self.hash_pair(*halves))

    def _get_leaves(self, offset: int, width: int) -> list[bytes]:
        query = "SELECT position, CAST(leaf AS BLOB) FROM log WHERE position >= ? AND position < ?"
        leaves = dict(self._db.execute(query, (offset, offset + width)))
        # A deleted row is for an audit to report. It must not stop `watch`.
        return [self.hash_buff(leaves.get(at, b"")) for at in range(offset, offset + width)]

    def _get_size(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(position) + 1, 0) FROM log").fetchone()[0])
