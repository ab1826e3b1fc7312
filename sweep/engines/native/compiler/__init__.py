"""Lowers checked rules to calls of the library, inferring types as it goes.

A type only says which kinds a word can be, so that the library can skip the tests for the others.
Types start empty and only widen. The rules are lowered again and again until a pass widens
nothing; that pass's code is the program.
"""
