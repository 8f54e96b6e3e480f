"""The log that makes a directory's history checkable, and the command that checks it."""
