"""FSDD's isolated digits: whole-word models against hmmlearn's.

On both sides training and recognition are two processes, each of which pays for its imports and
its features.
"""

import sys
from dataclasses import replace
from pathlib import Path

from benchmarks import product, tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus, parse_transcripts
from benchmarks.scoring import score
from benchmarks.timing import Command, measure

CHECKOUT = Path(__file__).parents[2]


def hmmlearn(action: str, corpus: Corpus, folder: Path) -> Command:
    program = [sys.executable, "-m", "benchmarks.peers.hmmlearn_words"]
    return Command(
        f"hmmlearn-{action}",
        [*program, action, corpus.folder, folder / "hmmlearn.pickle"],
        folder,
        environment={"PYTHONPATH": str(CHECKOUT)},
    )


def run(bench: Bench) -> list[str]:
    corpus = Corpus(bench.data / "fsdd")
    model = bench.folder / "model"
    features, fit, recognize = (
        hmmlearn(action, corpus, bench.folder) for action in ("features", "train", "recognize")
    )
    training, peer_training = measure(
        product.train(corpus, model, "--recipe", "words"), replace(fit, warm_up=features)
    )
    recognition, peer_recognition = measure(
        product.recognize(corpus, model, "--isolated"), recognize
    )

    test = corpus.split("test")
    return [
        tables.times(
            {
                "vymova, training": training,
                "hmmlearn, training": peer_training,
                "vymova, recognition": recognition,
                "hmmlearn, recognition": peer_recognition,
            }
        ),
        tables.ratios(
            "hmmlearn",
            {
                "training": (training.seconds, peer_training.seconds),
                "recognition": (recognition.seconds, peer_recognition.seconds),
                "total": (
                    training.seconds + recognition.seconds,
                    peer_training.seconds + peer_recognition.seconds,
                ),
            },
        ),
        tables.errors(
            score(test, parse_transcripts(recognition.stdout)),
            {"hmmlearn": score(test, parse_transcripts(peer_recognition.stdout))},
        ),
    ]
