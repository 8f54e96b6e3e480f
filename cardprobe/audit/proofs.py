"""RFC 6962 proofs, from pymerkle's own form of them. Entries count from 0."""

from functools import reduce

from cardprobe.engine.storage.log_tree import StoredTree


def inclusion(tree: StoredTree, index: int, size: int) -> list[bytes]:
    """PATH of section 2.1.1. pymerkle's begins with the leaf itself."""
    return list(tree.prove_inclusion(index + 1, size).path[1:])


def consistency(tree: StoredTree, first: int, second: int) -> list[bytes]:
    """PROOF of section 2.1.2.

    pymerkle's climbs from the first new leaf. The RFC's begins where that meets the old tree, with
    the old subtree there, unless it is the whole old tree.
    """
    if first in (0, second):
        return []
    proof = tree.prove_consistency(first, second)
    meets = proof.subset.index(1)
    old = [proof.path[meets]] if first.bit_count() > 1 else []
    return [*old, reduce(tree.hash_pair, proof.path[:meets]), *proof.path[meets + 1 :]]
