"""Follows values through the core, to find what the rules ever read of them.

It is an abstract interpretation. Variables are followed line by line and each call on its own, and
a container is known by the place that makes it. It answers two questions:

- of each container, is its order read, or only how many of each item it has, or less?
- of each face that chance gives, what is computed from it before it is used?

Whatever it doesn't understand counts as reading everything.
"""
