"""What can be known of the core before it runs. Every engine reads the same analysis."""
