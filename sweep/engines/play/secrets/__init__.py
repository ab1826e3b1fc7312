"""Solves games with secrets, and says what each seat is unsure of."""
