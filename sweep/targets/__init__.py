"""How cells stand against the targets, and which settings serve them best."""
