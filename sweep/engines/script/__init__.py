"""The script engine: samples a Python model."""
