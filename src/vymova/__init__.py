"""Train a speech recogniser and aligner from your own recordings, in any language."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vymova.corpus.utterance import Utterance as Utterance
    from vymova.errors import Problem as Problem
    from vymova.errors import VymovaError as VymovaError
    from vymova.language.language_model import LanguageModel as LanguageModel
    from vymova.language.language_model import build_lm as build_lm
    from vymova.language.language_model import load_lm as load_lm
    from vymova.language.lexicon_folder import BuiltLexicon as BuiltLexicon
    from vymova.language.lexicon_folder import build_lexicon as build_lexicon
    from vymova.language.lexicon_folder import open_lexicon as open_lexicon
    from vymova.language.lexicon_sources import pronounce as pronounce
    from vymova.recognition.alignment_files import AlignmentReport as AlignmentReport
    from vymova.recognition.evaluation import Confusion as Confusion
    from vymova.recognition.evaluation import Evaluation as Evaluation
    from vymova.recognition.evaluation import SpeakerErrors as SpeakerErrors
    from vymova.recognition.evaluation import evaluate as evaluate
    from vymova.recognition.model import Model as Model
    from vymova.recognition.post_processor import PhoneDecoder as PhoneDecoder
    from vymova.recognition.post_processor import PostProcessor as PostProcessor
    from vymova.recognition.post_processor_folder import load_post_processor as load_post_processor
    from vymova.recognition.rates import ErrorRate as ErrorRate
    from vymova.recognition.readout import Readout as Readout
    from vymova.recognition.recognizer import Recognizer as Recognizer
    from vymova.recognition.storage import load as load
    from vymova.results import Alternative as Alternative
    from vymova.results import Meaning as Meaning
    from vymova.results import Phone as Phone
    from vymova.results import Result as Result
    from vymova.results import StreamTimes as StreamTimes
    from vymova.results import Word as Word
    from vymova.results import WordArc as WordArc
    from vymova.results import WordLattice as WordLattice
    from vymova.synthesis.demonstration import DemoReport as DemoReport
    from vymova.synthesis.demonstration import demo as demo
    from vymova.training.adaptation import adapt as adapt
    from vymova.training.checking import CorpusReport as CorpusReport
    from vymova.training.checking import check as check
    from vymova.training.corpus_alignment import align as align
    from vymova.training.foreign_mistakes import train_post_processor as train_post_processor
    from vymova.training.post_processing import add_post_processor as add_post_processor
    from vymova.training.prompting import Prompts as Prompts
    from vymova.training.prompting import prompts as prompts
    from vymova.training.trainer import train as train

# Names load on first use, so that `vymova --help` never waits for numba.
_MODULES = {
    "corpus.utterance": ["Utterance"],
    "errors": ["Problem", "VymovaError"],
    "language.language_model": ["LanguageModel", "build_lm", "load_lm"],
    "language.lexicon_folder": ["BuiltLexicon", "build_lexicon", "open_lexicon"],
    "language.lexicon_sources": ["pronounce"],
    "recognition.alignment_files": ["AlignmentReport"],
    "recognition.evaluation": ["Confusion", "Evaluation", "SpeakerErrors", "evaluate"],
    "recognition.rates": ["ErrorRate"],
    "recognition.model": ["Model"],
    "recognition.post_processor": ["PhoneDecoder", "PostProcessor"],
    "recognition.post_processor_folder": ["load_post_processor"],
    "recognition.readout": ["Readout"],
    "recognition.recognizer": ["Recognizer"],
    "recognition.storage": ["load"],
    "results": [
        "Alternative",
        "Meaning",
        "Phone",
        "Result",
        "StreamTimes",
        "Word",
        "WordArc",
        "WordLattice",
    ],
    "synthesis.demonstration": ["DemoReport", "demo"],
    "training.adaptation": ["adapt"],
    "training.checking": ["CorpusReport", "check"],
    "training.corpus_alignment": ["align"],
    "training.prompting": ["Prompts", "prompts"],
    "training.post_processing": ["add_post_processor"],
    "training.foreign_mistakes": ["train_post_processor"],
    "training.trainer": ["train"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:  # type checkers would take any misspelt name for a lazy one
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'vymova' has no attribute '{name}'")
        return getattr(importlib.import_module(f"vymova.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
