"""The run-time library of compiled rules, in a C-like Python that is translated, never run.

Every value is a word, and arithmetic wraps. `x.size` is a field of the container or address x,
`p[i]` the word at an address, and `ctx.top` a field of the thread's context. `trap()` gives up the
trial, through every caller.

A function is translated afresh for what is known of its `Boxed` arguments and for the values of its
`Static` ones. `isa` is then mostly a constant, so `add` of two ints is one addition and a check.
"""
