"""Kernels: functions in a small part of Python, which give the same bits on CPython and by LLVM.

A kernel takes and gives `int`, `float` and records, and every parameter says which. Its ints fit
64 bits, so a product that may not is masked with `BITS`. `//` and `%` are for ints of 0 or more,
and `and` and `or` only for tests. It may call other kernels, its records' methods, and `abs`,
`min`, `max`, `sqrt`, `float`, `int` and `room`.
"""
