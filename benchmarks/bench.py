"""What every job is given, and how it says that it cannot go on."""

from dataclasses import dataclass
from pathlib import Path


class BenchmarkError(Exception):
    """A job cannot finish. The message gives the cause; the other jobs still run."""


@dataclass(frozen=True)
class Bench:
    data: Path  # holds one folder per corpus
    folder: Path  # this job's models, logs and hypotheses
    kaldi: Path | None  # an installation that the user named
    kaldi_home: Path  # where to install it otherwise
