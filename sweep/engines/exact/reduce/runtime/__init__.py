"""What reduced rules call as they run."""
