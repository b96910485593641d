"""The commands for lexicons and language models."""

from __future__ import annotations

import time
from pathlib import Path

import click

import vymova
from vymova.cli import options
from vymova.cli.output import InOrderOfUse, say, status
from vymova.errors import VymovaError, counted

_folder = click.argument("folder", type=options.PATH, metavar="DIR")


@click.group(cls=InOrderOfUse)
def lexicon() -> None:
    """Build, edit and query a lexicon of up to millions of words."""


@lexicon.command("build")
@click.argument("words", type=options.PATH, nargs=-1, metavar="WORDS...")
@click.option(
    "--out", type=options.PATH, required=True, metavar="DIR", help="A new folder, or a lexicon."
)
@options.language
@click.option(
    "--text",
    type=options.PATH,
    multiple=True,
    metavar="FILE",
    help="Running text, for frequencies and further words. Repeat it for each file.",
)
def build_lexicon(
    words: tuple[Path, ...], out: Path, language: str | None, text: tuple[Path, ...]
) -> int:
    """Build a lexicon from word lists or pronouncing dictionaries, plain or compressed."""
    started = time.monotonic()
    size = len(vymova.build_lexicon(words, out, language=language, text=text))
    say(f"Built {out}, with {counted(size, 'word')}, in {time.monotonic() - started:.1f} s.")
    return 0


@lexicon.command()
@_folder
@click.argument("words", nargs=-1, metavar="WORD...")
@click.option("--phones", metavar="'P H O N E S'", help="How one word is said.")
@click.option(
    "--file", type=options.PATH, metavar="FILE", help="Add the words of a list or a dictionary."
)
def add(folder: Path, words: tuple[str, ...], phones: str | None, file: Path | None) -> int:
    """Add words, or further pronunciations. No rebuild is needed."""
    if not (words or file) or (phones is not None and not words):
        raise click.UsageError("Give the words to add.")
    built = vymova.open_lexicon(folder)
    if words:
        _show(built.add(words, phones))
    if file:
        say(f"Added {counted(len(built.add_file(file)), 'word')}.")
    return 0


@lexicon.command()
@_folder
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
def remove(folder: Path, words: tuple[str, ...]) -> int:
    """Remove words, or by a stress mark one pronunciation."""
    vymova.open_lexicon(folder).remove(words)
    return 0


@lexicon.command()
@click.argument("words", nargs=-1, required=True, metavar="[LEXICON] WORD...")
@click.option("--lexicon", "source", type=options.PATH, metavar="FILE|DIR", help="As LEXICON.")
@options.language
def pronounce(words: tuple[str, ...], source: Path | None, language: str | None) -> int:
    """Print each word with its phones, one pronunciation on a line.

    LEXICON is a built lexicon or a dictionary. It may be left out with --language.
    """
    from vymova.language.lexicon import speller
    from vymova.language.lexicon_folder import pronunciations
    from vymova.language.lexicon_sources import given_lexicon
    from vymova.language.spelling import bare, tokens

    if source is None and (language is None or (len(words) > 1 and Path(words[0]).exists())):
        if len(words) == 1:
            raise click.UsageError("Give a lexicon or --language, and then the words.")
        source, words = Path(words[0]), words[1:]
    known = given_lexicon(source, speller(language))
    done = failed = 0
    for word in (each for text in words for each in tokens(text) or [text]):
        try:
            _show({bare(word) or word: pronunciations(known, word)})
            done += 1
        except VymovaError as error:
            say(error)
            failed += 1
    return status(done, failed)


@click.group(cls=InOrderOfUse)
def lm() -> None:
    """Build an n-gram language model."""


@lm.command("build")
@click.argument("texts", type=options.PATH, nargs=-1, required=True, metavar="TEXT...")
@click.option(
    "--out",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="NAME.arpa is written as ARPA, and any other name in a form that opens faster.",
)
@click.option("--order", type=click.IntRange(1, 9), default=3, metavar="N", help="By default, 3.")
def build_lm(texts: tuple[Path, ...], out: Path, order: int) -> int:
    """Estimate a Kneser-Ney model from texts with one sentence on each line."""
    started = time.monotonic()
    from vymova.formats.files import as_path
    from vymova.language.language_model import check_can_save

    check_can_save(as_path(out))
    model = vymova.build_lm(texts, order=order)
    model.save(out)
    size = counted(len(model.words) - (model.unknown is not None), "word")
    say(f"Built a {order}-gram of {size} in {time.monotonic() - started:.1f} s. It is in {out}.")
    return 0


@click.command()
@click.argument("source", type=options.PATH)
@click.argument("target", type=options.PATH)
def convert(source: Path, target: Path) -> int:
    """Convert a language model to ARPA or from it, by the name of TARGET."""
    vymova.load_lm(source).save(target)
    return 0


@click.command()
@click.argument("words", type=options.PATH, nargs=-1, required=True, metavar="WORDS...")
@click.option("--count", type=options.COUNT, metavar="N", help="By default, all that it takes.")
@options.language
@click.option("--lexicon", type=options.PATH, metavar="FILE|DIR", help="What pronounces WORDS.")
def prompts(
    words: tuple[Path, ...], count: int | None, language: str | None, lexicon: Path | None
) -> int:
    """Print words or sentences to record, each with a new triphone.

    WORDS is a frequency list, a built lexicon, or a text with a sentence on each line.
    """
    found = vymova.prompts(words, count=count, language=language, lexicon=lexicon)
    print(*found.texts, sep="\n", flush=True)
    say(
        f"{counted(len(found.texts), 'prompt')}, with {found.triphones:,} of "
        f"{counted(found.all_triphones, 'triphone')}: {found.coverage:.1%} of running speech."
    )
    return 0


def _show(words: dict[str, list[tuple[str, ...]]]) -> None:
    for word, said in words.items():
        for phones in said:
            print(f"{word}\t{' '.join(phones)}", flush=True)
