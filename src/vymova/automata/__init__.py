"""Weighted automata, the algorithms on them, and the unit table."""
