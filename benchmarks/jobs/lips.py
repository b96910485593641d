"""What lips cost on GRID: training, recognising with and without a lag, and reading videos."""

import statistics
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import vymova
from benchmarks import product, tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus, parse_transcripts
from benchmarks.scoring import score
from benchmarks.timing import MOST_RUNS, measure
from vymova.features.lips import lips_from_video

GEOMETRY = "height", "width", "area"


def run(bench: Bench) -> list[str]:
    corpus, model = Corpus(bench.data / "grid"), bench.folder / "model"
    stream = "--stream", f"lips={corpus.folder / 'lips.npz'}"
    grammar = corpus.folder / "grammar.jsgf"
    [training] = measure(product.train(corpus, model, "--recipe", "audiovisual", *stream))
    commands = [
        replace(
            product.recognize(corpus, model, "--grammar", grammar, *stream, "--lag", lag),
            name=f"lag-{lag}",
        )
        for lag in "01"
    ]
    together, apart = measure(*commands)
    seconds = {"whole process, grammar": (apart.seconds, together.seconds)}
    for name, allowed in {"grammar": grammar, "free loop": None}.items():
        seconds[f"loaded recogniser, {name}"] = _in_process(corpus, model, allowed)
    return [
        tables.times({"training": training, "recognition": apart}),
        tables.table(
            ["Recognising the test set", "Lag 1, seconds", "Lag 0, seconds", "Ratio"],
            ([name, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}x"] for name, (a, b) in seconds.items()),
        ),
        *_videos(corpus, model, bench.data / "face-models" / "face_landmarker.task"),
    ]


def _in_process(corpus: Corpus, model: Path, grammar: Path | None) -> tuple[float, float]:
    recognizers = [vymova.load(model).recognizer(grammar=grammar, lag=lag) for lag in (1, 0)]
    streams, times = {"lips": corpus.folder / "lips.npz"}, []
    for recognizer in recognizers * MOST_RUNS:
        started = time.perf_counter()
        list(recognizer.recognize_all(corpus.manifest, split="test", streams=streams, jobs=1))
        times.append(time.perf_counter() - started)
    return statistics.median(times[::2]), statistics.median(times[1::2])


def _videos(corpus: Corpus, model: Path, faces: Path) -> list[str]:
    videos = sorted((corpus.folder / "video").glob("*.mpg"))
    with threadpool_limits(1):
        lips_from_video(videos[0], face_model=faces)
        started = time.perf_counter()
        ours = np.concatenate([lips_from_video(each, face_model=faces) for each in videos])
        took = time.perf_counter() - started
    given = np.load(corpus.folder / "lips.npz")
    theirs = np.concatenate([given[each.stem] for each in videos])
    both = ~np.isnan(ours + theirs).any(axis=1)
    rows = {"Times real time, one core": f"{len(ours) * (ours[1, 0] - ours[0, 0]) / took:.1f}"}
    for column, name in enumerate(GEOMETRY, 1):
        agreement = np.corrcoef(ours[both, column], theirs[both, column])[0, 1]
        rows[f"Correlation with lips.npz, {name}"] = f"{agreement:.3f}"

    said = [each for each in corpus.split("test") if each.id in {each.stem for each in videos}]
    for name, weights in {"both streams": None, "lips alone": {"sound": 0}}.items():
        recognizer = vymova.load(model).recognizer(
            grammar=corpus.folder / "grammar.jsgf", reject=False, weights=weights, face_model=faces
        )
        for source, streams in {"video": None, "lips.npz": {"lips": given}}.items():
            lines = (recognizer.recognize(each, streams=streams).format("tsv") for each in videos)
            found = score(said, parse_transcripts("".join(lines)))
            counts = f"{found.errors.sum()} of {found.words.sum()}"
            rows[f"Word errors, {name}, lips from {source}"] = counts
    return [tables.table([f"{len(videos)} videos", ""], rows.items())]
