"""The paused game as machine code. What imports `machine` is in the native library's language."""
