"""Items are classed, then recorded."""
