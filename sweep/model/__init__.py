"""The types that every later layer shares: a model, its records, its cells and its limits."""
