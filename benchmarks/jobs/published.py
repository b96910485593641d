"""The eight columns of Jourlin's table, at that paper's settings: see the files in recipes/."""

from benchmarks import tables, trials
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus
from benchmarks.noises import Condition
from benchmarks.trials import System, Trial

BIMODAL = {
    "Sound": System("published-sound"),
    "Lips": System("published-lips", lips=True),
    "Synchronous": System("published-synchronous", lips=True),
    "Product": System("published-product", lips=True),
}
SOUND_ONLY = {
    "Low cepstra": System("published-low"),
    "High cepstra": System("published-high"),
    "All cepstra": System("published-sound"),
    "Their product": System("published-cepstra"),
}
RIVALS = {"Product": "Synchronous", "Their product": "All cepstra"}


def run(bench: Bench) -> list[str]:
    grid, an4 = Corpus(bench.data / "grid"), Corpus(bench.data / "an4")
    runs = {
        "GRID": trials.run(Trial(grid, BIMODAL | SOUND_ONLY, grammar=grid.folder / "grammar.jsgf")),
        "AN4": trials.run(Trial(an4, SOUND_ONLY)),
    }
    rows = {
        f"{corpus}, {how}": {name: each[Condition()] for name, each in scores.items()}
        for corpus, found in runs.items()
        for how, scores in found.items()
    }
    columns = [*BIMODAL, *SOUND_ONLY]
    return [
        "Word accuracy in percent (95% interval)",
        tables.table(
            ["", *columns],
            (
                [row, *(tables.accuracy(own[name]) if name in own else "" for name in columns)]
                for row, own in rows.items()
            ),
        ),
        tables.gains(
            {
                f"{row}: {name.lower()} against {rival.lower()}": (own[name], own[rival])
                for row, own in rows.items()
                for name, rival in RIVALS.items()
                if name in own
            }
        ),
    ]
