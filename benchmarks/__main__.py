"""Run vymova and its peers on the same work, and print times and error rates as Markdown.

    VYMOVA_DATA=DIR ./run --group benchmarks python -m benchmarks [JOB...]

DIR holds the corpora as an4/, fsdd/, grid/, uk-shtooka/ and uk-antura/, each with a manifest.tsv,
and face-models/, uk-lexicon/, uk-text/ and uk-wikipron/. `lexicon` and `trust` score the split
that VYMOVA_SPLIT names, or else test.
Needs Linux, and micromamba, mamba or conda to install Kaldi.
"""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.bench import Bench, BenchmarkError
from benchmarks.jobs import (
    an4,
    an4_best,
    cores,
    fsdd,
    grid,
    learned,
    levels,
    lexicon,
    lips,
    lm,
    noise,
    pretrained,
    published,
    rules,
    stages,
    startup,
    subbands,
    trust,
)

JOBS = {
    each.__name__.rpartition(".")[2]: each
    for each in (
        *(an4, an4_best, pretrained, stages, fsdd, grid, cores, startup, trust),
        *(lips, published, noise, subbands),
        *(lexicon, rules, learned, lm, levels),
    )
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)} (default: all)")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(__file__).parent / ".work",
        metavar="DIR",
        help="where Kaldi, models, logs and hypotheses go (default: benchmarks/.work)",
    )
    parser.add_argument("--kaldi", type=Path, metavar="PREFIX", help="use the Kaldi in PREFIX/bin")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.jobs if name not in JOBS]:
        parser.error(f"no job is called {unknown[0]}; choose from {', '.join(JOBS)}")
    if sys.platform != "linux":
        parser.error("the benchmarks pin processes to cores, which needs Linux")
    if not os.environ.get("VYMOVA_DATA"):
        parser.error("set VYMOVA_DATA to the folder that holds an4/, fsdd/ and grid/")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    data = Path(os.environ["VYMOVA_DATA"]).resolve()
    work = arguments.work.resolve()
    kaldi = arguments.kaldi.resolve() if arguments.kaldi else None
    status = 0
    for name in arguments.jobs or JOBS:
        bench = Bench(data, work / name, kaldi, kaldi_home=work / "kaldi")
        bench.folder.mkdir(parents=True, exist_ok=True)
        try:
            print(f"## {name}", *JOBS[name].run(bench), sep="\n\n", end="\n\n", flush=True)
        except BenchmarkError as error:
            print(f"{name}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
