"""Synthetic speech with known boundaries, and the demo that uses it."""
