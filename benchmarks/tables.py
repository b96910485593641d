"""Timings and scores as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

from benchmarks.scoring import Score, difference_interval
from benchmarks.timing import Timing


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def times(timings: Mapping[str, Timing]) -> str:
    return table(
        ["Work", "Seconds, median", "Range", "Runs", "Peak memory, MB"],
        (
            [
                work,
                f"{timing.seconds:.2f}",
                f"{min(timing.runs):.2f} to {max(timing.runs):.2f}",
                str(len(timing.runs)),
                f"{timing.peak_bytes / 1e6:.0f}",
            ]
            for work, timing in timings.items()
        ),
    )


def ratios(peer: str, seconds: Mapping[str, tuple[float, float]]) -> str:
    """`seconds` maps a piece of work to vymova's time and the peer's."""
    return table(
        ["Work", "vymova, seconds", f"{peer}, seconds", f"{peer} / vymova"],
        (
            [work, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.2f}x"]
            for work, (ours, theirs) in seconds.items()
        ),
    )


def errors(ours: Score, peers: Mapping[str, Score]) -> str:
    header = ["System", "Errors", "Words", "Word error"]
    if not peers:
        return table(header, [["vymova", *_counts(ours)]])
    rows = [["vymova", *_counts(ours), ""]]
    for name, theirs in peers.items():
        low, high = difference_interval(ours, theirs)
        difference = f"{ours.percent - theirs.percent:+.2f} ({low:+.2f} to {high:+.2f})"
        rows.append([name, *_counts(theirs), difference])
    return table([*header, "vymova minus this, points (95% interval)"], rows)


def _counts(score: Score) -> list[str]:
    return [str(score.errors.sum()), str(score.words.sum()), f"{score.percent:.2f}%"]
