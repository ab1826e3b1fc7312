"""What a run tells its user: progress, warnings, failures and a summary."""
