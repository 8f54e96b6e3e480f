"""Who has asked to be left alone: plain functions with no I/O."""
