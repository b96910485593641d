"""Spelling, pronunciation, and which words may follow which."""
