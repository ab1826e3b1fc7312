"""`sweep watch`: runs a config at each save, and keeps an open page up to date."""
