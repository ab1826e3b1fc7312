"""One offline HTML page about a table."""
