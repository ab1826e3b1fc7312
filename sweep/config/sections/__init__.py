"""One reader for each section of a config, and the keys that each may hold."""
