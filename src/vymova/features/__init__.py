"""Recordings to frames of features, on one clock."""
