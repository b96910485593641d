"""Timings and scores as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from benchmarks.scoring import Score, difference_interval, interval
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
        rows.append([name, *_counts(theirs), _difference(ours, theirs)])
    return table([*header, "vymova minus this, points (95% interval)"], rows)


def accuracy(found: Score) -> str:
    low, high = interval(found)
    return f"{100 - found.percent:.1f} ({100 - high:.1f}–{100 - low:.1f})"


def by_condition(found: Mapping[str, Mapping[str, Mapping[Any, Score]]]) -> list[str]:
    """A table for each way of scoring, of conditions × systems."""

    def cell(score: Score) -> str:
        return "{:.2f} ({:.1f}–{:.1f})".format(score.percent, *interval(score))

    return [
        table(
            [f"Word error in percent (95% interval), {how}", *scores],
            (
                [str(condition), *(cell(each[condition]) for each in scores.values())]
                for condition in next(iter(scores.values()))
            ),
        )
        for how, scores in found.items()
    ]


def gains(pairs: Mapping[str, Sequence[Score]]) -> str:
    """Each pair is a system and its rival."""
    return table(
        ["Comparison", "Errors", "Change", "In points (95% interval)"],
        (
            [
                name,
                f"{ours.errors.sum()} against {theirs.errors.sum()}",
                f"{ours.percent / theirs.percent - 1:+.0%}" if theirs.percent else "",
                _difference(ours, theirs),
            ]
            for name, (ours, theirs) in pairs.items()
        ),
    )


def _difference(ours: Score, theirs: Score) -> str:
    low, high = difference_interval(ours, theirs)
    return f"{ours.percent - theirs.percent:+.2f} ({low:+.2f} to {high:+.2f})"


def _counts(score: Score) -> list[str]:
    return [str(score.errors.sum()), str(score.words.sum()), f"{score.percent:.2f}%"]
