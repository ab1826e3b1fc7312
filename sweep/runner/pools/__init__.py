"""Where tasks run: threads, worker processes or a cluster."""
