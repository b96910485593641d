"""Time whole processes by the wall clock.

A command is pinned to one core unless it asks for more, and BLAS gets one thread. One untimed
warm-up fills the caches: files, Python bytecode and compiled kernels. The commands of a
comparison then take turns, so that a slow spell of the machine falls on all of them. Each runs
three times, or until it has used 10 s, and the median is reported. Peak memory is the
resident size of the largest single process in any run, so a pipeline counts as its largest stage.
"""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.bench import BenchmarkError

MOST_RUNS = 3
ENOUGH_SECONDS = 10.0
STOPWATCH = Path(__file__).with_name("stopwatch.py")
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

Arguments = Sequence[str | Path]


@dataclass(frozen=True)
class Command:
    name: str  # its output is kept in `folder`, as NAME.out and NAME.log
    arguments: Arguments
    folder: Path  # the working directory
    cores: int = 1
    environment: Mapping[str, str] = field(default_factory=dict)
    fresh: Sequence[Path] = ()  # folders removed before each run, so that none reuses the last
    warm_up: "Command | None" = None  # a short stand-in, where a whole run would take minutes


@dataclass(frozen=True)
class Timing:
    runs: Sequence[float]  # seconds
    peak_bytes: int
    stdout: str  # of the last run
    stderr: str

    @property
    def seconds(self) -> float:
        return statistics.median(self.runs)


def run_once(command: Command) -> Timing:
    """Run a command, with no warm-up. Anything but a clean exit is an error."""
    available = sorted(os.sched_getaffinity(0))
    if len(available) < command.cores:
        raise BenchmarkError(f"needs {command.cores} cores, and has {len(available)}")
    # The last cores, since the first tends to serve interrupts.
    cores = ",".join(map(str, available[-command.cores :]))
    environment = {**os.environ, **ONE_THREAD, **command.environment}
    # An installed package has its bytecode cached.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    for folder in command.fresh:
        if folder.exists():
            shutil.rmtree(folder)

    out, log, result = (command.folder / f"{command.name}.{end}" for end in ("out", "log", "time"))
    with out.open("wb") as stdout, log.open("wb") as stderr:
        status = subprocess.call(
            [sys.executable, "-I", "-S", STOPWATCH, result, cores, *command.arguments],
            cwd=command.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
        )
    messages = log.read_text("utf-8", errors="replace")
    if status:
        tail = "\n".join(messages.splitlines()[-10:])
        raise BenchmarkError(f"{command.name} exited with status {status}; {log} ends:\n{tail}")
    seconds, peak_bytes = result.read_text().split()
    return Timing([float(seconds)], int(peak_bytes), out.read_text("utf-8"), messages)


def measure(*commands: Command) -> list[Timing]:
    """Warm the commands up, then time them in turns. The timings come in the order given."""
    for command in commands:
        print(f"{command.name}: warming up", file=sys.stderr)
        run_once(command.warm_up or command)
    histories: list[list[Timing]] = [[] for _ in commands]
    for _ in range(MOST_RUNS):
        for command, history in zip(commands, histories, strict=True):
            if sum(run.seconds for run in history) < ENOUGH_SECONDS:
                history.append(run_once(command))
                print(f"{command.name}: {history[-1].seconds:.2f} s", file=sys.stderr)
    return [_pool(history) for history in histories]


def _pool(history: Sequence[Timing]) -> Timing:
    peak_bytes = max(run.peak_bytes for run in history)
    last = history[-1]
    return Timing([run.seconds for run in history], peak_bytes, last.stdout, last.stderr)
