"""Graphs, the beam search, and lattices. All that they know of sound is a table of scores."""
