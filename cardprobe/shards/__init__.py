"""A stage spread over processes or Scrapyd nodes.

The run folder's journal stays the only truth. A worker gets an order, keeps nothing, and reports
each outcome as a line of its item feed, which the dispatcher puts in the journal.
"""
