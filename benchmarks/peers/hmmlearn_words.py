"""Isolated words with hmmlearn and librosa, as a program to time.

    python -m benchmarks.peers.hmmlearn_words features|train|recognize CORPUS MODELS

Each word has a left-to-right GMMHMM of 8 states with 4 diagonal Gaussians each. The means start
from k-means on equal cuts of the examples: hmmlearn's own start ignores the order of the states,
and on FSDD ends in NaN. The rest is hmmlearn's default, which makes at most 10 passes.

The features are 13 MFCC from 25 ms windows every 10 ms, with two orders of deltas. `features`
only computes them, as a warm-up.
"""

import pickle
import sys
from collections import defaultdict
from pathlib import Path

import librosa
import numpy as np
import soundfile
from hmmlearn.hmm import GMMHMM
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from benchmarks.corpus import Corpus

STATES = 8
GAUSSIANS = 4

Frames = NDArray[np.float64]


def features(audio: Path) -> Frames:
    samples, rate = soundfile.read(audio, dtype="float32")
    mfcc = librosa.feature.mfcc(
        y=samples, sr=rate, n_mfcc=13, n_mels=26, n_fft=rate // 40, hop_length=rate // 100
    )
    deltas = [librosa.feature.delta(mfcc, width=5, order=n, mode="nearest") for n in (1, 2)]
    return np.vstack([mfcc, *deltas]).T.astype(np.float64)


def examples_by_word(corpus: Corpus) -> dict[str, list[Frames]]:
    examples = defaultdict(list)
    for utterance in corpus.split("train"):
        examples[utterance.text].append(features(utterance.audio))
    return examples


def first_means(examples: list[Frames]) -> NDArray[np.float64]:
    by_state = zip(*(np.array_split(frames, STATES) for frames in examples), strict=True)
    clusters = (KMeans(GAUSSIANS, random_state=0).fit(np.concatenate(cuts)) for cuts in by_state)
    return np.stack([cluster.cluster_centers_ for cluster in clusters])


def fit(examples: list[Frames]) -> GMMHMM:
    model = GMMHMM(STATES, GAUSSIANS, covariance_type="diag", init_params="cw", random_state=0)
    model.startprob_ = np.eye(STATES)[0]
    # Training keeps zeros at zero, so this fixes the topology.
    allowed = np.eye(STATES) + np.eye(STATES, k=1)
    model.transmat_ = allowed / allowed.sum(axis=1, keepdims=True)
    model.means_ = first_means(examples)
    return model.fit(np.concatenate(examples), [len(frames) for frames in examples])


def main(action: str, corpus: Corpus, path: Path) -> None:
    if action == "features":
        examples_by_word(corpus)
    elif action == "train":
        models = {word: fit(examples) for word, examples in examples_by_word(corpus).items()}
        path.write_bytes(pickle.dumps(models))
    else:
        models = pickle.loads(path.read_bytes())
        for utterance in corpus.split("test"):
            frames = features(utterance.audio)
            scores = {word: model.score(frames) for word, model in models.items()}
            print(utterance.id, max(scores, key=scores.__getitem__), sep="\t")


if __name__ == "__main__":
    main(sys.argv[1], Corpus(Path(sys.argv[2])), Path(sys.argv[3]))
