"""What to ask each source of the census, and how to read its replies. No I/O.

A lookup is a generator that yields asks and returns a value. Anything short of a clear answer
raises `Unknown`, so an outage can never read as a missing package or a gone repository.
"""
