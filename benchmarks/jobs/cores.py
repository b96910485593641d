"""AN4 training with one job on one core and two jobs on two: the gain, and the same model?"""

from pathlib import Path

from benchmarks import product, tables
from benchmarks.bench import Bench
from benchmarks.corpus import Corpus
from benchmarks.timing import measure


def contents(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def run(bench: Bench) -> list[str]:
    corpus = Corpus(bench.data / "an4")
    models = {cores: bench.folder / f"model-{cores}" for cores in (1, 2)}
    one, two = measure(*(product.train_an4(corpus, path, cores) for cores, path in models.items()))

    first, second = map(contents, models.values())
    names = sorted(first.keys() | second.keys())
    differing = [name for name in names if first.get(name) != second.get(name)]
    verdict = f"no: {', '.join(differing)}" if differing else f"yes, all {len(names)}"
    return [
        tables.times({"training on one core": one, "training on two cores": two}),
        tables.table(
            ["One core / two cores", "Model files byte-identical"],
            [[f"{one.seconds / two.seconds:.2f}x", verdict]],
        ),
    ]
