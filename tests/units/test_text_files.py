"""Bytes to text, and files written whole."""

import bz2
import gzip
import lzma

import pytest

from vymova.errors import VymovaError
from vymova.formats import files
from vymova.formats.files import check_folder_can_be_written, compressed, read_text, write_whole

WESTERN = [
    "ça va très bien",
    "Schöne Grüße aus München",
    "não é uma questão de opinião",
    "perché è così difficile andare là",
    "Blåbær er godt på brød om søndagen",
    "the naïve reader said hello to me",
    "audio,text\n01.wav,à bientôt\n02.wav,où est la forêt\n",
]
CYRILLIC = ["так", "їжак п’є молоко", "audio\ttext\n01.wav\tдобрий день\n02.wav\tяк справи\n"]
RARE = ["", "ʃ", "church\tt͡ʃ ɝː t͡ʃ\n" * 300, "हैं हूं हौं", "ok 👩‍💻", "a\u200db\u200f c\xa0d"]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        *((each, WESTERN + CYRILLIC + RARE) for each in ("utf-8", "utf-8-sig", "utf-16")),
        ("cp1252", WESTERN),
        ("cp1251", CYRILLIC),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_as_it_was_typed(tmp_path, encoding, texts, line_end):
    for text in texts:
        (tmp_path / "a.txt").write_bytes(text.replace("\n", line_end).encode(encoding))
        assert read_text(tmp_path / "a.txt") == text


def test_a_guessed_code_page_is_named_once_for_a_folder(tmp_path, caplog):
    for name in "ab":
        (tmp_path / name).write_bytes("добрий день".encode("cp1251"))
        read_text(tmp_path / name)
    (note,) = caplog.messages
    assert "cp1251" in note and str(tmp_path) in note and "UTF-8" in note


def test_binary_and_missing_files_are_refused(tmp_path):
    (tmp_path / "sheet.txt").write_bytes(b"PK\x03\x04\x00\x00\x08\x00")
    with pytest.raises(VymovaError, match=r"sheet\.txt: it is not plain text"):
        read_text(tmp_path / "sheet.txt")
    with pytest.raises(VymovaError, match=r"gone\.txt: it cannot be read"):
        read_text(tmp_path / "gone.txt")


def test_writing_replaces_the_file_and_leaves_nothing_else(tmp_path):
    target = tmp_path / "new" / "a.txt"
    write_whole(target, b"one")
    write_whole(target, b"two")
    assert target.read_bytes() == b"two"
    with pytest.raises(VymovaError, match="cannot be written"):
        write_whole(target.parent, b"three")
    assert sorted(tmp_path.rglob("*")) == [target.parent, target]


def test_a_file_in_the_way_of_a_folder_is_named(tmp_path):
    check_folder_can_be_written(tmp_path / "a" / "b")
    (tmp_path / "a").touch()
    with pytest.raises(VymovaError, match="a: this is a file"):
        check_folder_can_be_written(tmp_path / "a" / "b")


@pytest.mark.parametrize(("suffix", "library"), [(".gz", gzip), (".XZ", lzma), (".bz2", bz2)])
def test_compressed_text_is_read_and_written(tmp_path, suffix, library):
    path, text = tmp_path / f"a.txt{suffix}", "добрий день\n" * 500
    packed = library.compress(text.encode("utf-16"))
    path.write_bytes(packed)
    assert read_text(path) == text
    assert library.decompress(compressed(path, b"abc")) == compressed(path.parent, b"abc") == b"abc"
    for damaged in (packed[:-12], packed[:20] + bytes(9) + packed[29:], b"plain text"):
        path.write_bytes(damaged)
        with pytest.raises(VymovaError, match=rf"a\.txt\{suffix}: it is damaged"):
            read_text(path)


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_text_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "MOST_TEXT_BYTES", 999)
    (tmp_path / name).write_bytes(compressed(tmp_path / name, b"a" * 1000))
    with pytest.raises(VymovaError, match="it holds more than"):
        read_text(tmp_path / name)
