"""vymova beside Kaldi and hmmlearn, on the same work. `__main__` says how to run it."""
