"""Ways to read a table: show, rank, export and report."""
