"""cardprobe finds out what stands behind MCP server cards.

The sealed study is `rule/` (what is judged) and `spiders/initialize.py` (what is asked).
"""

__version__ = "0.1.0"
