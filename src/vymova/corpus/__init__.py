"""Utterances, and the layouts that they come in."""
