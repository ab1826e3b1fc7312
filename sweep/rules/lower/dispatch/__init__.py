"""The last stage of lowering: each attribute, call and operator becomes a switch on classes."""
