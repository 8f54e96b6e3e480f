"""Makes a directory's history checkable, and checks it.

The log itself is in `engine.storage`, since every writer of the ledger appends to it. For `serve`,
`key` signs its checkpoints as `notes`, and `proofs` and `entries` give the rest their public form.

For `cardprobe audit`, `fetching` runs the `auditor`, which takes one `reading` or more of the
directory's `replies`, with `judging` for each record. `state` remembers the last that passed.
"""
