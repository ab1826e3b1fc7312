"""From a file's bytes to YAML nodes that know their place, and from those to values."""
