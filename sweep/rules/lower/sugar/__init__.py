"""The first stage of lowering: syntax whose meaning doesn't depend on its names."""
