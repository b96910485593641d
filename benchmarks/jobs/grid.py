"""GRID's sound with its grammar: the default recipe, letters as units, no dictionary. No peer."""

from benchmarks import product, tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus, parse_transcripts
from benchmarks.scoring import score
from benchmarks.timing import measure


def run(bench: Bench) -> list[str]:
    corpus = Corpus(bench.data / "grid")
    model = bench.folder / "model"
    grammar = corpus.folder / "grammar.jsgf"
    [training] = measure(product.train(corpus, model))
    [recognition] = measure(product.recognize(corpus, model, "--grammar", grammar))
    return [
        tables.times({"vymova, training": training, "vymova, recognition": recognition}),
        tables.errors(score(corpus.split("test"), parse_transcripts(recognition.stdout)), {}),
    ]
