"""AN4's default model against Kaldi's speaker-adaptive one, in a free loop over an4.dic.

Kaldi trains monophones, triphones, LDA with MLLT and speaker-adaptive triphones, and decodes in
two passes, pooling each speaker's test recordings. Its times include its features. They leave out
the conversion from FLAC to WAV, its language directory and its decoding graph, while vymova's
include all such work. Its word error is given at its usual weight, and at the best weights for
its lattices, which are picked on the test set and so flatter it.
"""

from benchmarks import product, tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus, parse_transcripts, write_transcripts
from benchmarks.peers.kaldi import install
from benchmarks.peers.kaldi.system import Kaldi
from benchmarks.scoring import score
from benchmarks.timing import measure


def run(bench: Bench) -> list[str]:
    corpus = Corpus(bench.data / "an4")
    dictionary, model = corpus.folder / "an4.dic", bench.folder / "model"
    kaldi = Kaldi(install.programs(bench), bench.folder / "kaldi", corpus, dictionary)

    training, kaldi_training = measure(
        product.train(corpus, model, "--lexicon", dictionary), kaldi.adaptive_training()
    )
    kaldi.build_adaptive_graph()
    recognition, kaldi_recognition = measure(
        product.recognize(corpus, model), kaldi.adaptive_decoding()
    )

    test = corpus.split("test")
    usual = kaldi.transcripts(kaldi_recognition.stdout)
    setting, swept = min(kaldi.sweep(), key=lambda result: score(test, result[1]).percent)
    write_transcripts(bench.folder / "kaldi.tsv", usual)
    write_transcripts(bench.folder / "kaldi-best-of-sweep.tsv", swept)

    return [
        tables.times(
            {
                "vymova, training": training,
                "Kaldi, training through the speaker-adaptive stage": kaldi_training,
                "vymova, recognition": recognition,
                "Kaldi, recognition in two passes": kaldi_recognition,
            }
        ),
        tables.ratios(
            "Kaldi",
            {
                "training": (training.seconds, kaldi_training.seconds),
                "recognition": (recognition.seconds, kaldi_recognition.seconds),
            },
        ),
        tables.errors(
            score(test, parse_transcripts(recognition.stdout)),
            {
                "Kaldi, speaker-adaptive": score(test, usual),
                f"The same, {setting} (picked on the test set)": score(test, swept),
            },
        ),
    ]
