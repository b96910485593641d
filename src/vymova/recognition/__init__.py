"""The model, and the recogniser and aligner that join features, scores and search."""
