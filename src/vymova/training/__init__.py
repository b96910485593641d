"""Recipes: stages that map over shards of a corpus and sum their statistics."""
