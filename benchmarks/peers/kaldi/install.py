"""Find Kaldi's programs, installing them from conda-forge if need be."""

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.bench import Bench, BenchmarkError

PACKAGE = "kaldi=5.5.1172=cpu*"


def programs(bench: Bench) -> Path:
    """The folder of Kaldi's and OpenFst's programs."""
    prefix = bench.kaldi or bench.kaldi_home
    probe = prefix / "bin" / "gmm-est"
    if not probe.is_file() and bench.kaldi is None:
        _install(prefix)
    if not probe.is_file():
        raise BenchmarkError(f"{probe} is missing; give --kaldi the folder above Kaldi's bin")
    return probe.parent


def _install(prefix: Path) -> None:
    installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if installer is None:
        raise BenchmarkError("installing Kaldi needs micromamba, mamba or conda; or give --kaldi")
    channel = ["--override-channels", "--channel", "conda-forge"]
    command = [installer, "create", "--yes", "--prefix", str(prefix), *channel, PACKAGE]
    # Standard output is for the tables.
    if subprocess.call(command, stdout=sys.stderr):
        raise BenchmarkError(f"{installer} could not install {PACKAGE} in {prefix}")
