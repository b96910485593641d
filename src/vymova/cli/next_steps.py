"""Commands to suggest, written so that they can be pasted into a shell."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vymova.synthesis.demonstration import DemoReport

_OWN_RECORDINGS = """\
For your own recordings, put NAME.txt with the words beside each NAME.wav, in a folder for each
speaker under recordings/. Add --lexicon FILE to check and train if you have a dictionary.
  vymova check recordings
  vymova train recordings --out my-model
  vymova recognize my-model new-recording.wav
  vymova align my-model recordings --out my-alignments"""


def after_demo(report: DemoReport) -> str:
    model, test = _quoted(report.model), _quoted(report.test)
    clip = _quoted(report.test / f"{report.examples[0].id}.wav")
    letters = _quoted(report.model.with_name("letter-model"))
    return f"""\
Try these on the demo's files:
  vymova recognize {model} {test} --grammar {_quoted(report.grammar)}
  vymova recognize {model} {clip} --nbest 3
  vymova train {_quoted(report.train)} --out {letters}
  vymova evaluate {letters} {test}

{_OWN_RECORDINGS}"""


def _quoted(path: Path) -> str:
    text = str(path)
    if text.startswith("-"):  # it would be read as an option
        text = os.curdir + os.sep + text
    if os.name == "nt":  # cmd knows only double quotes
        return text if re.fullmatch(r"[\w.:\\-]+", text) else f'"{text}"'
    return shlex.quote(text)
