"""Notices changes beyond state, revision and tools. docs/events.md gives the rules.

`clients`, `certificate`, `instructions` and `proof` each take what is remembered and what a probe
saw (`seen`), and return what to remember next, with the details of an event if there is one.
`hidden` compares two texts or tool lists. `baseline` holds all that is remembered, and joins them.
"""
