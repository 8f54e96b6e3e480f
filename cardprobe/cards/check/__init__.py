"""`cardprobe check` with no I/O: `survey` holds the conversation, and `diagnose` judges it."""
