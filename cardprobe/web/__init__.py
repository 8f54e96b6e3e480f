"""Pages for a browser. Whatever a stranger wrote stays text in all of them."""
