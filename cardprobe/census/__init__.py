"""The census, with no I/O: who a server is, what is known of it, and what follows from that."""
