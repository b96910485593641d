"""AN4 with its dictionary: clean, and in a narrow band of noise that training never had."""

from benchmarks import tables, trials
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus
from benchmarks.noises import Condition
from benchmarks.trials import System, Trial

SYSTEMS = {
    "no stages": System("no-stages"),
    "`subbands`": System("subbands"),
    "in step": System("synchronous-bands"),
    "equal bands": System("equal-bands"),
    "cepstral split": System("cepstral-split"),
}
CONDITIONS = [Condition(), Condition("band", 0)]


def run(bench: Bench) -> list[str]:
    an4 = Corpus(bench.data / "an4")
    found = trials.run(Trial(an4, SYSTEMS, CONDITIONS, lexicon=an4.folder / "an4.dic"))
    gains = {
        f"{how}, {each}: `subbands` against no stages": (
            scores["`subbands`"][each],
            scores["no stages"][each],
        )
        for how, scores in found.items()
        for each in CONDITIONS
    }
    return [*tables.by_condition(found), tables.gains(gains)]
