"""Run a command on the given cores; write its wall-clock seconds and peak bytes to a file.

    python stopwatch.py RESULT CORE[,CORE...] PROGRAM [ARGUMENT...]

This is a process of its own because Linux starts a child's peak memory at its parent's: started
from the harness, nothing could measure smaller than the harness. The floor here is under 10 MB.
"""

import os
import sys
import time


def main(result: str, cores: str, *command: str) -> int:
    os.sched_setaffinity(0, map(int, cores.split(",")))
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    with open(result, "w") as file:  # noqa: PTH123 - importing pathlib would raise the floor
        print(seconds, usage.ru_maxrss * 1024, file=file)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
