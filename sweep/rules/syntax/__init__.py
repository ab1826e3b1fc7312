"""What users write: reading it, its scopes, and the checks on it."""
