"""Kaldi from its bare programs: the conda-forge package has no recipe scripts."""
