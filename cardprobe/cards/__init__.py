"""Finding, reading and linting cards in every dialect. No I/O anywhere."""
