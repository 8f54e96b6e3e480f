"""Tells people about the monitor's events.

The ledger notes each new event for each destination. The `extension` runs a `courier` for each,
which decides on those events and sends what is ready.

- `quiet`, `outages` and `figures` decide what is worth a message, and `messages` and `text` write
  it. They do no I/O.
- `store` keeps the destinations, `held` the events that wait, and `outbox` the messages.
"""
