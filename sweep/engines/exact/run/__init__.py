"""What a line calls as it runs on CPython: chance that takes each way in turn, and cursors."""
