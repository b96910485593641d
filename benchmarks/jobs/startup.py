"""What a user waits for: `--help`, one short clip, and the compiling on the first run.

The clip is AN4's shortest test recording, with the monophone model. The compiling is the time of
`vymova demo` with an empty kernel cache, minus its time with the cache that this run filled.
Python's bytecode is cached in both.
"""

from dataclasses import replace

import soundfile

from benchmarks import product, tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus
from benchmarks.timing import measure, run_once


def run(bench: Bench) -> list[str]:
    corpus = Corpus(bench.data / "an4")
    model, demo, cache = (bench.folder / name for name in ("model", "demo", "kernel-cache"))
    run_once(product.train_an4(corpus, model))
    duration, clip = min((soundfile.info(u.audio).duration, u.audio) for u in corpus.split("test"))
    usage, recognition = measure(
        product.command("help", bench.folder, "--help"),
        product.command("clip", bench.folder, "recognize", model, clip),
    )

    later_demo = replace(
        product.command("demo", bench.folder, "demo", demo),
        environment={"NUMBA_CACHE_DIR": str(cache)},
        fresh=[demo],
    )
    first_demo = replace(later_demo, name="vymova-first-demo", fresh=[demo, cache])
    first, later = measure(first_demo, later_demo)

    announced = ["yes" if "ompiling" in timing.stderr else "no" for timing in (first, later)]
    return [
        tables.times(
            {
                "`vymova --help`": usage,
                f"`vymova recognize`, one clip of {duration:.1f} s": recognition,
                "`vymova demo`, first run": first,
                "`vymova demo`, kernels cached": later,
            }
        ),
        tables.table(
            ["Compiling, seconds", "Announced on the first run", "Announced again when cached"],
            [[f"{first.seconds - later.seconds:.1f}", *announced]],
        ),
    ]
