"""A post-processor as a folder: one JSON file, which may name a file of word forms."""

from __future__ import annotations

from pathlib import Path

import msgspec

from vymova.errors import VymovaError
from vymova.formats.files import PathLike, as_path, check_own_folder, write_whole
from vymova.formats.mapped_arrays import DAMAGE
from vymova.language.stored_lexicon import FORMS_FILE, Record, restore, store
from vymova.levels.distortions import Distortions
from vymova.recognition.post_processor import PostProcessor
from vymova.recognition.storage import Identity, load, version_of

FORMAT = "vymova-post-processor"
VERSION = 1
HEADER = "post-processor.json"


class _Header(Identity):
    distortions: Distortions
    lexicon: Record


def check_destination(folder: Path) -> None:
    is_ours = version_of(folder / HEADER, FORMAT) is not None
    check_own_folder(folder, is_ours, FORMS_FILE, "a post-processor")


def save(processor: PostProcessor, folder: Path) -> None:
    check_destination(folder)
    header = _Header(FORMAT, VERSION, processor.distortions, store(processor.lexicon, folder))
    write_whole(folder / HEADER, msgspec.json.encode(header) + b"\n")
    for path in folder.iterdir():
        if FORMS_FILE.fullmatch(path.name) and path.name != header.lexicon.forms:
            path.unlink(missing_ok=True)


def load_post_processor(folder: PathLike) -> PostProcessor:
    """Open a post-processor's folder, or that of a model which has one. No code in it is run."""
    folder, fix = as_path(folder), "Give the folder that 'vymova postprocess train --out' wrote"
    if not (folder / HEADER).is_file():
        if not (folder / "model.json").is_file():
            raise VymovaError(folder, f"it is not a folder with a {HEADER}", fix)
        if (model := load(folder)).distortions is None:
            raise VymovaError(folder, "this model has no post-processor", fix)
        return PostProcessor(model.distortions, model.lexicon)
    if (version := version_of(folder / HEADER, FORMAT) or 0) > VERSION:
        raise VymovaError(folder, f"it has the newer format {version}", "Upgrade vymova")
    try:
        header = msgspec.json.decode((folder / HEADER).read_bytes(), type=_Header)
        return PostProcessor(header.distortions, restore(header.lexicon, folder))
    except DAMAGE as error:
        cause = f"the post-processor is damaged ({error})"
        raise VymovaError(folder, cause, "Copy it again, or train it again") from None
