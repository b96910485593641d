"""Gaussian mixtures and unit topologies, with their statistics and updates."""
