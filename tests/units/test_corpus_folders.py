"""Folders of recordings with transcripts beside them, in text files and TextGrids."""

import unicodedata

import pytest

from vymova.corpus.reading import read_corpus
from vymova.errors import VymovaError
from vymova.formats.textgrid import read_interval_tiers

PRAAT_HEADER = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
SHORT_GRID = (
    PRAAT_HEADER
    + '0\n2\n<exists>\n3\n"TextTier"\n"tones"\n0\n2\n1\n0.5\n"H*"\n'
    + '"IntervalTier"\n"notes"\n0\n2\n1\n0\n2\n""\n'
    + '"IntervalTier"\n"speech"\n0\n2\n3\n0\n0.5\n"say"\n0.5\n1\n"sil"\n1\n2\n"""так"""\n'
)
LONG_GRID = (
    PRAAT_HEADER
    + """xmin = 0
xmax = 2
tiers? <exists>
size = 3
item []:
    item [1]:
        class = "TextTier"
        name = "tones"
        xmin = 0
        xmax = 2
        points: size = 1
        points [1]:
            number = 0.5
            mark = "H*"
    item [2]:
        class = "IntervalTier"
        name = "notes"
        xmin = 0
        xmax = 2
        intervals: size = 0
    item [3]:
        class = "IntervalTier"
        name = "speech"
        xmin = 0
        xmax = 2
        intervals: size = 3
        intervals [1]:
            xmin = 0
            xmax = 0.5
            text = "say"
        intervals [2]:
            xmin = 0.5
            xmax = 1
            text = "sil"
        intervals [3]:
            xmin = 1
            xmax = 2
            text = \"""так\"""
"""
)


def make(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def listed(corpus):
    return [(each.id, each.text, each.speaker) for each in corpus.utterances]


def test_subfolders_are_speakers_and_ids_keep_the_names(tmp_path):
    files = {"a/01.wav": "", "a/01.txt": "one", "b/day 1/01.WAV": "", "b/day 1/01.LAB": "two"}
    files |= {"мій.1.flac": "", unicodedata.normalize("NFD", "мій.1.txt"): "three"}
    clutter = ["a/._01.wav", ".DS_Store", "a/Thumbs.db", "README.txt", "__MACOSX/x.wav", "c/n.txt"]
    corpus = read_corpus(make(tmp_path, files | dict.fromkeys(clutter, "")))
    assert not corpus.problems
    assert listed(corpus) == [
        ("мій.1", "three", None),
        ("a/01", "one", "a"),
        ("b/day 1/01", "two", "b"),
    ]


def test_files_without_a_partner_are_each_named(tmp_path):
    files = {"a.wav": "", "a.mp3": "", "a.txt": "one", "mute.wav": "", "lost.txt": "two"}
    corpus = read_corpus(make(tmp_path, files))
    assert listed(corpus) == [("a", "one", None)]
    assert {each.where for each in corpus.problems} == {
        str(tmp_path / name) for name in ("mute.wav", "lost.txt", "a.wav")
    }
    assert not read_corpus(tmp_path / "mute.wav", transcribed=False).problems


def test_two_folders_may_share_an_id(tmp_path):
    make(tmp_path, {"x/1.wav": "", "x/1.txt": "a", "y/1.wav": "", "y/1.txt": "b"})
    corpus = read_corpus([tmp_path / "x", tmp_path / "y"])
    assert listed(corpus) == [("1", "a", None), ("y/1", "b", None)]


def test_a_manifest_in_a_folder_speaks_for_it(tmp_path):
    make(tmp_path, {"manifest.csv": "audio,text\n1.wav,a\n", "2.wav": "", "2.txt": "b"})
    assert listed(read_corpus(tmp_path)) == [("1", "a", None)]


def test_a_link_back_up_the_tree_is_not_followed(tmp_path):
    make(tmp_path, {"a/1.wav": "", "a/1.txt": "one"})
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    assert listed(read_corpus(tmp_path)) == [("a/1", "one", "a")]


def test_what_is_no_corpus_is_refused(tmp_path):
    make(tmp_path, {"list.xlsx": ""})
    for name, cause in {"": "no recordings", "list.xlsx": "not a corpus", "x": "no such"}.items():
        with pytest.raises(VymovaError, match=cause):
            read_corpus(tmp_path / name)


@pytest.mark.parametrize(
    ("typed", "spoken"),
    [
        ("0 2500000 sil\n2500000 6000000 good\n6000000 9000000 day\n", "good day"),
        ("0,500000\t1,000000\tgood day\n", "good day"),
        ("0.5\t1.0\tgood\n1.0\t1.5\t\n1.5\t2.0\tday\n", "good day"),
        ("0 46797 She had your dark suit.\n", "She had your dark suit."),
        ("1 2 3\n4 5 6\n", "1 2 3 4 5 6"),
        ("1914 1918 the war\n", "1914 1918 the war"),
        ("0 7 7\n", "0 7 7"),
    ],
)
def test_times_are_dropped_and_spoken_numbers_kept(tmp_path, typed, spoken):
    make(tmp_path, {"a[1].wav": "", "a[1].lab": typed})
    assert read_corpus(tmp_path / "a[1].wav").utterances[0].text.split() == spoken.split()


@pytest.mark.parametrize("grid", [SHORT_GRID, LONG_GRID], ids=["short", "long"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
        lambda text: text.replace("\n\n", "\n").encode(),
    ],
    ids=["clean", "no last line end", "windows", "blank lines", "no blank line"],
)
def test_textgrids_give_their_one_spoken_tier(tmp_path, grid, save):
    make(tmp_path, {"a.wav": ""})
    (tmp_path / "a.TextGrid").write_bytes(save(grid))
    assert read_interval_tiers(tmp_path / "a.TextGrid") == [
        ("speech", [(0, 0.5, "say"), (0.5, 1, "sil"), (1, 2, '"так"')])
    ]
    assert listed(read_corpus(tmp_path)) == [("a", 'say "так"', None)]


def test_among_several_tiers_the_words_must_be_named(tmp_path):
    two = SHORT_GRID.replace('2\n""\n', '2\n"noisy"\n')
    files = {"a.TextGrid": two, "b.TextGrid": two.replace("speech", "Words"), "c.TextGrid": "hi"}
    corpus = read_corpus(make(tmp_path, files | {"a.wav": "", "b.wav": "", "c.wav": ""}))
    assert listed(corpus) == [("b", 'say "так"', None)]
    assert "'notes', 'speech'" in corpus.problems[0].cause
    assert "not a TextGrid" in corpus.problems[1].cause
