"""Turns the rules into control-flow graphs whose nodes are single lines."""
