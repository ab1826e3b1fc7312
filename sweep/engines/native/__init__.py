"""The native engine: the rules, compiled with LLVM. It is only an optimisation.

Wherever compiled code meets something unusual or wrong, it *traps*: it gives the trial up, and the
python engine replays it for the answer or the message. So native code need never word an error,
and may trap on anything rare; what it must never do is finish a trial differently.
"""
