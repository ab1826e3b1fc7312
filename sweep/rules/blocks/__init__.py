"""The core's control flow as a graph of blocks, for what must stop in the middle of the rules."""
