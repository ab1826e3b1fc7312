"""Compiles the core to calls of the library, inferring types as it goes.

A type only says which kinds a word can be, so that the library can skip the tests for the others.
Types start empty and only widen. The core is compiled again and again, writing nothing, until a
pass widens nothing. One more pass then writes the program.
"""
