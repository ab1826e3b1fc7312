"""From a YAML file to a validated config, and from that to its cells."""
