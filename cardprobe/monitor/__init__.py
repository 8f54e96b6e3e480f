"""Probes endpoints on a schedule and keeps their history: `cardprobe watch`.

The modules here have no I/O and no clock. `schedule` says when to `probe`. A probe leaves an
`observation`, and `standing`, `surface` and `changes` turn it into `events`. `figures` gives uptime
and latency. `spiders` run the probes, `store` records them, and `extensions` print and post events.
"""
