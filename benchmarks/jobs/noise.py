"""GRID in noise. Training is given clean recordings, and recognition is told no noise level."""

from benchmarks import tables, trials
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus
from benchmarks.noises import Condition, babble_of
from benchmarks.scoring import combined
from benchmarks.trials import System, Trial

SYSTEMS = {
    "no stages, no lips": System("no-stages"),
    "`audiovisual`, sound alone": System("audiovisual", lips=True, weights={"lips": 0}),
    "`audiovisual`, lips alone": System("audiovisual", lips=True, weights={"sound": 0}),
    "synchronous": System("synchronous", lips=True),
    "`audiovisual`": System("audiovisual", lips=True),
}
# Training makes hiss and babble of its own, and nothing like the music.
NOISY = [Condition(kind, level) for kind in ("white", "babble", "music") for level in (10, 0, -5)]


def run(bench: Bench) -> list[str]:
    grid = Corpus(bench.data / "grid")
    found = trials.run(
        Trial(
            grid,
            SYSTEMS,
            [Condition(), *NOISY],
            grammar=grid.folder / "grammar.jsgf",
            babble=babble_of(Corpus(bench.data / "an4").split("train")),
        )
    )
    gains = {}
    for how, scores in found.items():
        pair = scores["`audiovisual`"], scores["synchronous"]
        gains[f"{how}, clean: product against synchronous"] = [e[Condition()] for e in pair]
        gains[f"{how}, all noise"] = [combined([each[c] for c in NOISY]) for each in pair]
    return [*tables.by_condition(found), tables.gains(gains)]
