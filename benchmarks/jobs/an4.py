"""AN4 monophones against Kaldi's: training from the audio, then a free loop over an4.dic.

Kaldi's times include its features. They leave out the conversion from FLAC to WAV, its language
directory and its decoding graph, while vymova's include all such work. The speed ratio is against
Kaldi's faster decoder, which makes no lattices. Its word error is given for that decoder, and for
the best weights on its lattices, which are picked on the test set and so flatter it.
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
    model = bench.folder / "model"
    kaldi = Kaldi(
        install.programs(bench), bench.folder / "kaldi", corpus, corpus.folder / "an4.dic"
    )

    training, kaldi_training = measure(product.train_an4(corpus, model), kaldi.training())
    kaldi.build_graph()
    recognition, kaldi_recognition, kaldi_lattices = measure(
        product.recognize(corpus, model), kaldi.decoding(), kaldi.lattice_decoding()
    )

    test = corpus.split("test")
    direct = kaldi.transcripts(kaldi_recognition.stdout)
    setting, swept = min(kaldi.sweep(), key=lambda result: score(test, result[1]).percent)
    write_transcripts(bench.folder / "kaldi-no-lattices.tsv", direct)
    write_transcripts(bench.folder / "kaldi-best-of-sweep.tsv", swept)

    return [
        tables.times(
            {
                "vymova, training": training,
                "Kaldi, training": kaldi_training,
                "vymova, recognition": recognition,
                "Kaldi, recognition without lattices": kaldi_recognition,
                "Kaldi, recognition with lattices": kaldi_lattices,
            }
        ),
        tables.ratios(
            "Kaldi",
            {
                "training": (training.seconds, kaldi_training.seconds),
                "recognition without lattices": (recognition.seconds, kaldi_recognition.seconds),
            },
        ),
        tables.errors(
            score(test, parse_transcripts(recognition.stdout)),
            {
                "Kaldi without lattices": score(test, direct),
                f"Kaldi with lattices, {setting} (picked on the test set)": score(test, swept),
            },
        ),
    ]
