"""What the operators and built-ins of the core do to values on CPython, under the caps."""
