"""Reports as text for people."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vymova.errors import counted

if TYPE_CHECKING:
    from vymova.recognition.evaluation import Evaluation
    from vymova.recognition.rates import ErrorRate
    from vymova.recognition.settings import TrainingSummary
    from vymova.synthesis.demonstration import DemoReport
    from vymova.training.checking import CorpusReport

_MOST_UNITS_SHOWN = 100
_MOST_LISTED = 10


def demo(report: DemoReport) -> str:
    trained, found = report.training, report.evaluation
    examples = (
        f"{each.id}  said   {each.said}\n{'':{len(each.id)}}  heard  {each.heard}"
        for each in report.examples
    )
    rows = {
        "Trained on": _amount(trained.recordings, trained.seconds, trained.speakers),
        "Tested on": f"{counted(found.utterances, 'recording')} by voices that it never heard",
        "Word error": f"{_rate(found.word_error, margin=False)}, with no grammar",
        "Boundary error": f"{report.boundary_error * 1000:.1f} ms from the true phone times, "
        "on average",
        "TextGrids": str(report.alignments),
        "Took": f"{report.seconds:.1f} s",
    }
    caveat = "This speech is synthetic, and far easier than real speech. The model is only for it."
    return "\n\n".join([caveat, "\n".join(examples), _table(rows)])


def corpus(report: CorpusReport) -> str:
    rows = {
        "Usable": _amount(report.recordings, report.seconds, report.speakers),
        "Splits": ", ".join(f"{name} ({count:,})" for name, count in report.splits.items()),
        "Sample rates": ", ".join(f"{hz} Hz ({n:,})" for hz, n in report.sample_rates.items()),
        "Words": f"{report.words:,} ({report.distinct_words:,} different)",
        "Units": _units(report.unit_kind, list(report.units)),
        "Streams": ", ".join(f"{name} ({count:,})" for name, count in report.streams.items()),
        "Rare units": ", ".join(f"{unit} in '{word}'" for unit, word in report.rare_units.items()),
        "Unknown words": ", ".join(f"{word} ({n:,})" for word, n in report.unknown_words.items()),
        "Problems": f"{len(report.problems):,}" if report.problems else "none",
    }
    return "\n".join([*map(str, report.problems), _table(rows)])


def training(summary: TrainingSummary, folder: Path, seconds: float) -> str:
    amount = _amount(summary.recordings, summary.seconds, summary.speakers)
    aside = f", with {summary.set_aside:,} set aside" if summary.set_aside else ""
    return f"Trained on {amount} in {seconds:.1f} s{aside}. The model is in {folder}."


def adapting(heard: float, folder: Path, seconds: float) -> str:
    return f"Adapted on {_length(heard)} of sound in {seconds:.1f} s. The model is in {folder}."


def rejections(empty: int, total: int) -> str:
    return (
        f"{empty:,} of {counted(total, 'recording')} gave no words, as silence, noise or other "
        "speech. If they were good, try --no-reject, or fit the model to the voice with "
        "'vymova adapt'."
    )


def evaluation(found: Evaluation) -> str:
    off = found.calibration_error
    totals = {
        "Word error": _rate(found.word_error),
        "Substituted": f"{found.substitutions:,}",
        "Deleted": f"{found.deletions:,}",
        "Inserted": f"{found.insertions:,}",
        f"Top-{found.nbest} word error": _rate(found.top_error),
        "Letter error": _rate(found.letter_error),
        "Phone error": _rate(found.phone_error),
        "Wholly right": f"{found.correct_utterances:,} of {found.utterances:,} recordings",
        "No words heard": counted(empty, "recording") if (empty := found.empty_utterances) else "",
        "Not counted": counted(len(found.problems), "recording") if found.problems else "",
        "Calibration error": "" if off is None else f"{off:.3f}",
    }
    parts = [_table(totals)]
    if len(found.speakers) > 1:
        worst = sorted(found.speakers, key=lambda each: -each.word_error.rate)[:_MOST_LISTED]
        rest = f" ({len(worst)} of {len(found.speakers):,})" * (len(worst) < len(found.speakers))
        rows = {each.speaker or "(unnamed)": _rate(each.word_error) for each in worst}
        parts.append(f"Word error by speaker, the highest first{rest}:\n{_table(rows)}")
    if commonest := found.confusions[:_MOST_LISTED]:
        nothing = "(nothing)"
        rows = {f"{e.said or nothing} → {e.heard or nothing}": f"{e.count:,}" for e in commonest}
        parts.append(f"Commonest confusions, said → heard:\n{_table(rows)}")
    return "\n\n".join(parts)


def model(facts: Mapping[str, Any]) -> str:
    trained = facts["training"]
    errors, words = trained["dev_errors"], trained["dev_words"]
    several = len(facts["streams"]) > 1
    streams = {f"Stream '{each['name']}'": _stream(each, several) for each in facts["streams"]}
    if several:
        bound = (
            "no bound" if facts["lag"] == "none" else f"at most {counted(facts['lag'], 'state')}"
        )
        streams["Lag"] = f"{bound}, {'across' if facts['across_units'] else 'within'} units"
        if facts["aligning_lag"]:
            streams["Lag"] += f"; {facts['aligning_lag']} in alignments"
        streams["Weights"] = "follow each stream's reliability" if facts["reliability"] else "fixed"
    settings = (f"{name.replace('_', ' ')} {value:g}" for name, value in facts["search"].items())
    table = _table(
        {
            "Recipe": trained["recipe"],
            "Stages": ", ".join(trained["stages"]),
            "Worse on dev": ", ".join(trained["dropped_stages"]),
            "Left out": "the other stages, which need 30 s of speech" if _is_short(trained) else "",
            "Trained on": _amount(trained["recordings"], trained["seconds"], trained["speakers"]),
            "Adapted on": _length(trained["adapted_seconds"]) if trained["adapted_seconds"] else "",
            "Sample rate": f"{facts['sample_rate']} Hz",
            "Language": facts["language"] or "",
            "Vocabulary": counted(facts["words"], "word"),
            "Units": _units(facts["unit_kind"], facts["units"]),
            **streams,
            "Search": ", ".join(settings),
            "Tuned on": f"{counted(words, 'word')}, with {counted(errors, 'error')} in a free loop"
            if words
            else "nothing: there were too few recordings",
        }
    )
    if not facts["distortions"]:
        return table
    return f"{table}\n\nDefault search: {trained['search']}. {_distortions(facts['distortions'])}"


def _is_short(trained: Mapping[str, Any]) -> bool:
    """Whether a built-in recipe tried only the stage that needs little speech."""
    from vymova.training.recipe import RECIPES

    tried = {*trained["stages"], *trained["dropped_stages"]}
    return trained["recipe"] in RECIPES and tried == {"durations"}


def post_processor(facts: Mapping[str, Any]) -> str:
    rows = {
        "Vocabulary": counted(facts["words"], "word"),
        "Units": _units(facts["unit_kind"], facts["units"]),
        "It reads": _units("phones", facts["heard_units"]),
    }
    return f"{_table(rows)}\n\n{_distortions(facts['distortions'])}"


def _distortions(facts: Mapping[str, Any]) -> str:
    text = f"The post-processor keeps {facts['kept']:,} of {counted(facts['models'], 'model')}."
    rows = {
        f"{each['said']} → {' '.join(each['heard']) or '(nothing)'}": (
            f"{counted(each['count'], 'time')}, {each['share']:.0%} of all {each['said']}"
        )
        for each in facts["commonest"]
    }
    return f"{text} Commonest distortions, said → heard:\n{_table(rows)}" if rows else text


def _stream(facts: Mapping[str, Any], several: bool) -> str:
    parts = [counted(facts[f"{noun.lower()}s"], noun) for noun in ("feature", "state", "Gaussian")]
    if "hertz" in facts:
        parts.insert(0, "{} to {} Hz".format(*facts["hertz"]))
    if "encoder_layers" in facts:
        parts.insert(0, f"{counted(facts['encoder_layers'], 'layer')} of Whisper")
    if facts["network"]:
        parts.append("a network")
    if several:
        parts.append(f"weight {facts['weight']:.2g}")
    if lag := facts.get("usual_lag_ms"):
        parts.append(f"usually {abs(lag)} ms {'behind' if lag > 0 else 'ahead of'} the sound")
    return ", ".join(parts)


def _rate(found: ErrorRate | None, margin: bool = True) -> str:
    if found is None:
        return ""
    if not found.total:
        return f"{counted(found.errors, 'error')}, with nothing in the transcripts"
    text = f"{found.rate:.2%} ({found.errors:,} of {found.total:,})"
    if margin and found.interval and found.errors:
        text += ", 95% interval {:.2%} to {:.2%}".format(*found.interval)
    return text


def _amount(recordings: int, seconds: float, speakers: int) -> str:
    voices = f", {speakers:,} speakers" if speakers > 1 else ""
    return f"{counted(recordings, 'recording')} ({_length(seconds)}{voices})"


def _length(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.2g} s"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


def _units(kind: str, names: list[str]) -> str:
    shown = " ".join(names[:_MOST_UNITS_SHOWN]) + (" …" if len(names) > _MOST_UNITS_SHOWN else "")
    return f"{counted(len(names), kind[:-1])}: {shown}" if names else ""


def _table(rows: Mapping[str, str]) -> str:
    width = max(map(len, rows))
    return "\n".join(f"{name:{width}}  {value}" for name, value in rows.items() if value)
