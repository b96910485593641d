"""Manifests as spreadsheets and scripts save them, and their splits."""

import pytest

from vymova.corpus.reading import read_corpus
from vymova.corpus.utterance import Utterance
from vymova.errors import VymovaError

HEADER = "id\taudio\ttext\tspeaker\tstart\tend\n"
ROWS = "a\tolena/1.wav\tтак, авжеж\tОлена\t0.5\t2.25\nb\t2.wav\tні\t\t\t\n"
SAVED = {
    "clean": HEADER + ROWS,
    "title and empty rows": f"Recordings\t\t\n\n{HEADER}\t\t\n{ROWS}\n\n",
    "joined files": HEADER + ROWS.replace("\n", "\n" + HEADER, 1),
    "short rows": (HEADER + ROWS).rstrip(),
    "windows": "\ufeff" + (HEADER + ROWS).replace("/", "\\").replace("\n", "\r\n"),
    "commas": "id, audio, text, speaker, start, end\n"
    'a, olena/1.wav, "так, авжеж", Олена, 0.5, 2.25\n'
    "b,2.wav,ні,,,\n",
    "semicolons": "sep=;\nID;Audio;TEXT;Speaker;Start;End\n"
    "a;olena/1.wav;так, авжеж;Олена;0,5;2,25\n"
    "b;2.wav;ні;;;\n",
    "quoted, reordered, more columns": '"end"\t"note"\t"text"\t"audio"\t"id"\t"speaker"\t"start"\n'
    '"2.25"\t"x"\t"так, авжеж"\t"olena/1.wav"\t"a"\t"Олена"\t"0.5"\n\t\tні\t2.wav\tb\t\t\n',
}
SPLITS = "audio,text,split\n1.wav,a,train\n2.wav,b,Dev\n3.wav,c,test\n"


@pytest.fixture
def read(tmp_path):
    def corpus(text, **options):
        (tmp_path / "manifest.tsv").write_bytes(text.encode())
        return read_corpus(tmp_path / "manifest.tsv", **options)

    return corpus


def texts(corpus):
    return [each.text for each in corpus.utterances]


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_corpus(read, tmp_path, way):
    corpus = read(SAVED[way])
    assert not corpus.problems
    assert corpus.utterances == (
        Utterance("a", tmp_path / "olena" / "1.wav", "так, авжеж", "Олена", None, 0.5, 2.25),
        Utterance("b", tmp_path / "2.wav", "ні"),
    )


def test_transcripts_stay_as_typed(read):
    typed = ["NA", "null", "007", '"Stop, he said', "go on", 'and left"', "=1+1", '"a" and "b"']
    rows = "".join(f"{number}.wav\t{text}\n" for number, text in enumerate(typed))
    assert texts(read("audio\ttext\n" + rows)) == typed


@pytest.mark.parametrize("delimiter", ["\t", ","])
@pytest.mark.parametrize("layout", ["audio|text|speaker", "audio|speaker|text"])
def test_a_quoted_cell_may_hold_line_breaks(read, delimiter, layout):
    first = layout.replace("audio", "1.wav").replace("text", '"one\n""two""\nthree"')
    corpus = read(f"{layout}\n{first}\n|x|x\n".replace("|", delimiter))
    assert [(x.text, x.speaker) for x in corpus.utterances] == [('one\n"two"\nthree', "speaker")]
    assert corpus.problems[0].where.endswith("line 5")


def test_ids_come_from_paths_and_start_times(read):
    corpus = read("audio,text,start\nx/a.b.wav,a,\nlong.wav,b,0\nlong.wav,c,61.5\n")
    assert [x.id for x in corpus.utterances] == ["x/a.b", "long_00000000", "long_00061500"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",a,,", "names no audio"),
        ("2.wav,a,soon,", "'soon' is not a time"),
        ("2.wav,a,nan,", "'nan' is not a time"),
        ("2.wav,a,-1,", "'-1' is not a time"),
        ("2.wav,a,2,1", "'end' is not after 'start'"),
        ("2.wav,a, b,1,2", "more cells than the header"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_are_read(read, row, cause):
    corpus = read(f"audio,text,start,end\n\n{row}\n1.wav,good,,\n")
    assert texts(corpus) == ["good"]
    (problem,) = corpus.problems
    assert problem.where.endswith("manifest.tsv, line 3") and cause in problem.cause


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "it is empty"),
        ("audio,text\n", "it has no recordings"),
        ("audio,sentence\n1.wav,a\n", r"no column is headed 'text'\."),
        ("1.wav,a\n", "no column is headed 'audio', 'text'"),
        ("audio,text,Text\n", "line 1: the header has 'text' more than once"),
        ('audio,text\n1.wav,a\n2.wav,"b\n3.wav,c\n', "line 3: the quotes"),
    ],
)
def test_a_bad_table_is_refused(read, text, message):
    with pytest.raises(VymovaError, match=message):
        read(text)


def test_a_repeated_id_is_named(read):
    corpus = read("id,audio,text\nx,1.wav,a\nx,2.wav,b\n")
    assert texts(corpus) == ["a"]
    assert "2.wav" in corpus.problems[0].where and "1.wav" in corpus.problems[0].cause


def test_recognition_needs_no_text(read):
    assert texts(read("audio\n1.wav\n", transcribed=False)) == [None]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "abc"),
        ({"default_split": "train", "also": ["dev"]}, "ab"),
        ({"default_split": "test"}, "c"),
        ({"default_split": "test", "split": "DEV"}, "b"),
    ],
)
def test_splits_choose_rows(read, options, expected):
    assert texts(read(SPLITS, **options)) == list(expected)


def test_a_default_split_is_no_demand_but_a_given_one_is(read):
    assert texts(read("audio,text\n1.wav,a\n", default_split="test")) == ["a"]
    with pytest.raises(VymovaError, match="Leave --split out"):
        read("audio,text\n1.wav,a\n", split="test")
    with pytest.raises(VymovaError, match=r"no row has the split 'tset'.*Use 'test'"):
        read(SPLITS, split="tset")


def test_a_row_with_no_split_is_never_trained_on(read):
    corpus = read(SPLITS + "4.wav,d,\n", default_split="train")
    assert texts(corpus) == ["a"]
    assert "line 5: the row has no split" in str(corpus.problems[0])


def test_utterances_of_another_split_are_not_called_missing():
    given = [Utterance("one", "one.wav", "yes", split="dev")]
    with pytest.raises(VymovaError, match=r"no utterance has the split 'test'.*'dev'"):
        read_corpus(given, default_split="test")
