"""What a Python model would do as it is imported, judged from its source alone."""
