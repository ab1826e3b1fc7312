"""What `sweep check` finds out by trying a few cells."""
