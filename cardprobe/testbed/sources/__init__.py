"""Stand-ins for the census's sources, after each one's documented paging, errors and limits."""
