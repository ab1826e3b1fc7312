"""The rules language: a safe subset of Python, with Python's meaning."""
