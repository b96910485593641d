import subprocess
import sys

import vymova


def test_every_public_name_loads():
    for name in vymova.__all__:
        assert getattr(vymova, name).__name__ == name


def test_help_imports_neither_numpy_nor_numba():
    command = [sys.executable, "-X", "importtime", "-m", "vymova", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--lexicon" in done.stdout
    assert "click" in done.stderr
    assert "numpy" not in done.stderr
    assert "numba" not in done.stderr
