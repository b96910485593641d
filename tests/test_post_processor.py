"""Level 2 on another recogniser's phones, and all the levels on recordings."""

import json
import random
import shutil

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import vymova
from vymova.cli.commands import app
from vymova.errors import Problem, VymovaError
from vymova.levels.distortions import Distortions

# The paper's phones: 1 marks stress or a soft consonant.
DICTIONARY = {
    "цього": "ts1 o h o1",
    "кого": "k o h o1",
    "сього": "s1 o h o1",
    "око": "o1 k o",
    "коса": "k o s a1",
    "ця": "ts1 a1",
    "цяця": "ts1 a1 ts1 a",
    "сяк": "s1 a1 k",
    "нога": "n o h a1",
    "вагон": "v a h o1 n",
    "вона": "v o n a1",
}
MISHEARD = {"ts1": "k s1", "h": "", "o1": "o"}


def lines(records):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def ctm(name, phones):
    return "".join(f"{name} 1 {at / 10:.2f} 0.10 {each} 0.9\n" for at, each in enumerate(phones))


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), standalone_mode=False)
    if result.exception:
        raise result.exception
    return result


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phones")
    taught = list(DICTIONARY)[3:] * 5
    heard = (" ".join(MISHEARD.get(e, e) for e in DICTIONARY[word].split()) for word in taught)
    contents = {
        "words.dict": "".join(f"{word} {phones}\n" for word, phones in DICTIONARY.items()),
        "texts.txt": "".join(f"u{at} {word}\n" for at, word in enumerate(taught)),
        "heard.ctm": "".join(ctm(f"u{at}", f"pau {e} pau".split()) for at, e in enumerate(heard)),
    }
    for name, text in contents.items():
        (folder / name).write_text(text, "utf-8")
    given = folder / "heard.ctm", folder / "texts.txt", "--lexicon", folder / "words.dict"
    run("postprocess", "train", *given, "--out", folder / "post")
    return folder


@pytest.fixture
def decode(files, tmp_path):
    decoder = vymova.load_post_processor(files / "post").decoder()

    def decoded(text, encoding="utf-8"):
        (tmp_path / "new.txt").write_text(text, encoding, newline="")
        return list(decoder.decode_all(tmp_path / "new.txt"))

    return decoded


def test_the_worked_example(files, tmp_path):
    (heard := tmp_path / "new.ctm").write_text(ctm("a", ["pau", "k", "s1", "o", "o", "pau"]))
    result = json.loads(run("postprocess", "decode", files / "post", heard, "--nbest", 3).stdout)
    assert result["text"] == "цього"
    assert len({each["text"] for each in result["alternatives"]}) == 3
    assert [tuple(each.values()) for each in result["words"][0]["phones"]] == [
        ("ts1", 0.1, 0.3),
        ("o", 0.3, 0.4),
        ("h", 0.4, 0.4),
        ("o1", 0.4, 0.5),
    ]
    phones = run("postprocess", "decode", files / "post", heard, "--units", "phones").stdout
    assert phones == "a\tts1 o h o1\n"
    assert "ts1 → k s1" in run("info", files / "post").stdout


def test_a_list_of_hidden_phones_for_nonsense_comes_soon(files, tmp_path):
    phones = random.Random(0).choices(" ".join(DICTIONARY.values()).split(), k=200)
    (tmp_path / "new.ctm").write_text(ctm("a", phones))
    decoder = vymova.load_post_processor(files / "post").decoder(units="phones")
    [result] = decoder.decode_all(tmp_path / "new.ctm", nbest=3)
    assert len(result.alternatives) == 3


def test_every_layout_gives_the_same_words(decode):
    phones = ["v", "o", "n", "a1", "k", "s1", "a1"]
    timed = [{"phone": e, "start": at / 10, "end": (at + 1) / 10} for at, e in enumerate(phones)]
    records = [
        {"id": "a", "phones": phones},
        {"id": 2, "text": " ".join(phones)},
        {"id": "c", "words": [{"phones": timed}]},
        {"id": "d", "phones": [{"phone": each, "duration": 0.1} for each in phones]},
        {"id": "e", "alternatives": [{"phones": "n n n", "score": 1}, {"phones": timed}]},
    ]
    found = decode(lines(records))
    found += decode(";; a note\r\n" + ctm("f", phones).replace("\n", "\r\n"), "utf-16")
    found += decode(ctm("g", phones).replace(".", ",").replace(" ", "\xa0"), "utf-8-sig")
    assert [each.text for each in found] == ["вона ця"] * 7


@pytest.mark.parametrize(
    ("line", "cause"),
    [("b 1 0.1 0.1 zz", "does not know the phone 'zz'"), ("b 1 0.02 0.1 o", "out of order")],
)
def test_a_bad_phone_is_named_by_its_line_and_the_rest_is_done(decode, line, cause):
    good, bad = decode(ctm("a", ["k", "s1", "a1"]) + f"b 1 0 0.1 k\n{line}\n")
    assert good.text == "ця"
    assert isinstance(bad, Problem)
    assert bad.where.endswith("new.txt, line 5")
    assert cause in bad.cause


@pytest.mark.parametrize(
    "line", ["a 1 0.1 k", "a 1 x 0.1 k", "a 1 0 nan k", "a 1 0 1e99 k", '{"id": "a"}', '{"id"']
)
def test_a_line_that_is_no_record_is_refused(decode, line):
    with pytest.raises(VymovaError, match=r"new\.txt, line 2"):
        decode(f"\n{line}\n")


def test_a_damaged_or_newer_post_processor_is_refused(files, tmp_path):
    header = shutil.copytree(files / "post", tmp_path / "post") / "post-processor.json"
    record = json.loads(header.read_text("utf-8"))
    record["distortions"]["models"][0][0] = 99
    for change, cause in (({}, "damaged"), ({"version": 99}, "newer format")):
        header.write_text(json.dumps(record | change))
        with pytest.raises(VymovaError, match=cause):
            vymova.load_post_processor(header.parent)


def test_phones_of_other_names_are_learned_and_new_words_are_spelled(tmp_path):
    chance = random.Random(0)
    words = ["мама", "тато", "мило", "рама", "кума", "лото", "коло", "рука", "тирса", "сало"]

    def heard(name, text):
        said = (vymova.pronounce(each, language="uk")[0] for each in text.split())
        return {"id": name, "phones": [f"X{each[0]}" for word in said for each in word]}

    texts = {f"u{at}": " ".join(chance.sample(words, 3)) for at in range(40)}
    (tmp_path / "texts.csv").write_text(
        "id,text\n" + "".join(f"{k},{v}\n" for k, v in texts.items()), "utf-8"
    )
    (tmp_path / "old.jsonl").write_text(lines(heard(*each) for each in texts.items()))
    (tmp_path / "new.jsonl").write_text(
        lines([heard("a", "рука коло"), heard("b", "тумасилоруса")])
    )
    trained = vymova.train_post_processor(
        tmp_path / "old.jsonl", tmp_path / "texts.csv", language="uk"
    )
    known, _ = trained.decoder().decode_all(tmp_path / "new.jsonl")
    assert known.text == "рука коло"
    assert '"new"' not in known.format("jsonl")
    _, new = trained.decoder(isolated=True).decode_all(tmp_path / "new.jsonl")
    [word] = json.loads(new.format("jsonl"))["words"]
    assert (word["word"], word["new"]) == ("тумасилоруса", True)


@pytest.fixture(scope="module")
def levels(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("levels")
    (folder / "small.toml").write_text('base = "levels"\nstages = []\nmax_gaussians = 2')
    model = vymova.train(corpus.train, lexicon=corpus.dictionary, recipe=folder / "small.toml")
    model.save(folder / "model")
    return folder / "model"


def test_the_levels_recognise_as_the_direct_search_does(levels, clips):
    model = vymova.load(levels)
    assert model.info()["distortions"]["kept"] >= len(model.unit_names)
    direct, through = (
        vymova.evaluate(model.recognizer(search=e), clips) for e in ("direct", "levels")
    )
    assert through.errors <= direct.errors + 2
    options = "--search", "levels", "--nbest", 4
    result = json.loads(run("recognize", levels, clips[0].audio, *options).stdout)
    assert result["text"] == clips[0].text
    assert len(result["alternatives"]) == 4


@pytest.mark.parametrize("samples", [500, 16000])
def test_noise_has_no_words(levels, samples):
    noise = np.random.default_rng(0).normal(size=samples)
    assert vymova.load(levels).recognizer(search="levels").recognize(noise, 16000).text == ""


def test_level_1s_file_goes_through_level_2(levels, clips, tmp_path):
    heard = run("recognize", levels, clips[0].audio, "--units", "syllables", "--nbest", 3).stdout
    (tmp_path / "heard.jsonl").write_text(heard, "utf-8")
    text = run("postprocess", "decode", levels, tmp_path / "heard.jsonl").stdout
    assert text.split("\t")[1].strip() == clips[0].text


def test_a_grammar_and_a_scorer_work_through_the_levels(levels, clips, tmp_path):
    (tmp_path / "g.jsgf").write_text(f"grammar g; public <go> = {clips[0].text} | {clips[1].text};")
    model = vymova.load(levels)
    result = model.recognizer(grammar=tmp_path / "g.jsgf", search="levels").recognize(
        clips[0].audio
    )
    assert (result.text, result.meaning.intent) == (clips[0].text, "go")
    picky = model.recognizer(
        search="levels", scorer=lambda e: -1e3 * (" ".join(e) == clips[0].text)
    )
    assert picky.recognize(clips[0].audio).text not in ("", clips[0].text)


def test_words_come_out_before_the_recording_ends(levels, clips, monkeypatch):
    from vymova.recognition.first_level import Listening

    sounds, rates = zip(*(soundfile.read(each.audio) for each in clips[:4]), strict=True)
    frames, advance = [], Listening.advance
    monkeypatch.setattr(Listening, "advance", lambda *e: (frames.append(len(e[1])), advance(*e)))
    words = vymova.load(levels).recognizer(search="levels").follow(np.concatenate(sounds), rates[0])
    found = [(each.word, sum(frames)) for each in words]
    assert " ".join(word for word, _ in found) == " ".join(each.text for each in clips[:4])
    assert found[0][1] < found[-1][1] / 2


def test_a_post_processor_is_added_for_one_speaker(model_folder, recordings, clips, tmp_path):
    with pytest.raises(VymovaError, match="no post-processor"):
        vymova.load(model_folder).recognizer(search="levels")
    run("postprocess", "train", recordings, "--model", model_folder, "--out", tmp_path / "mine")
    assert "Default search: levels" in run("info", tmp_path / "mine").stdout
    assert (
        vymova.load(tmp_path / "mine").recognizer().recognize(clips[0].audio).text == clips[0].text
    )
    assert vymova.adapt(vymova.load(tmp_path / "mine"), clips, jobs=1).training.search == "direct"


def test_odd_times_and_scores_are_mended_or_refused(decode, caplog):
    phones = ["v", "o", "n", "a1", "k", "s1", "a1"]

    def timed(name, step, *ends, **more):
        rows = [{"phone": e, "start": at * step, **more} for at, e in enumerate(phones)]
        return {"id": name, "phones": [e | dict.fromkeys(ends, e["start"] + step) for e in rows]}

    far = [{"phones": phones, "score": 1e308}, {"phones": "o", "score": -1e308}]
    records = timed("a", 0.1, "end"), timed("b", 0.1, score=-80), timed("c", 0, "end")
    found = decode(lines([*records, {"id": "d", "alternatives": far}]))
    assert [each.text for each in found] == ["вона ця"] * 4
    assert found[0].words[0].phones == found[1].words[0].phones
    assert "scores are ignored" in caplog.text
    milliseconds, slow = decode(lines([timed("a", 100, "end"), timed("b", 1, "end")]))
    assert "milliseconds" in milliseconds.fix
    assert "far longer" in slow.cause
    with pytest.raises(VymovaError, match=r"line 2.*two channels"):
        decode("a A 0 0.1 k\na B 0 0.1 o\n")


def test_texts_that_do_not_fit_are_reported(files, tmp_path, caplog):
    def train(heard, texts):
        (tmp_path / "h").write_text("".join(ctm(f"u{at}", e) for at, e in enumerate(heard)))
        (tmp_path / "t").write_text("".join(f"u{at} {e}\n" for at, e in enumerate(texts)), "utf-8")
        vymova.train_post_processor(tmp_path / "h", tmp_path / "t", lexicon=files / "words.dict")

    with pytest.raises(VymovaError, match="nothing to learn"):
        train([["k"]], ["око " * 20])
    assert "'u0'" in caplog.text
    words = random.Random(0).choices(list(DICTIONARY), k=80)
    heard = [DICTIONARY[each].split() for each in words]
    train(heard, words)
    assert "poorly" not in caplog.text
    train(heard[1:], words)
    assert "poorly" in caplog.text


@pytest.mark.parametrize("names", [("<pause>", "a", "a"), ("a", "<pause>")])
def test_phones_are_listed_once_after_the_pause(names):
    with pytest.raises(ValueError, match="pause"):
        Distortions(("<pause>", "a"), names, ())


def test_level_1s_ctm_goes_through_level_2(levels, clips, tmp_path, caplog):
    heard = run("recognize", levels, clips[0].audio, "--units", "phones", "--format", "ctm").stdout
    (tmp_path / "heard.ctm").write_text(heard, "utf-8")
    [result] = vymova.load_post_processor(levels).decoder().decode_all(tmp_path / "heard.ctm")
    assert result.text == clips[0].text
    assert "scores are ignored" in caplog.text


def test_no_alternative_spells_a_listed_word_anew(levels, clips, files, tmp_path):
    model = vymova.load(levels)
    result = model.recognizer(search="levels").recognize(clips[0].audio, nbest=10)
    listed = {"_".join(e.pronunciations[0].units) for e in model.lexicon.entries.values()}
    words = {word for each in result.alternatives for word in each.text.split()}
    assert not words & (listed - set(model.lexicon.entries))
    (tmp_path / "new.ctm").write_text(ctm("a", ["v", "o", "n", "a1"]))
    decoder = vymova.load_post_processor(files / "post").decoder()
    [result] = decoder.decode_all(tmp_path / "new.ctm", nbest=30)
    assert "v_o_n_a1" not in [each.text for each in result.alternatives]


def test_noise_gets_the_nearest_words_on_request(levels, clips, tmp_path):
    (tmp_path / "g.jsgf").write_text(f"grammar g; public <go> = {clips[0].text} {clips[1].text};")
    noise = np.random.default_rng(0).normal(size=48000) / 100
    for options in ({"grammar": tmp_path / "g.jsgf"}, {"isolated": True}):
        recognizer = vymova.load(levels).recognizer(search="levels", reject=False, **options)
        assert recognizer.recognize(noise, 16000).text


def test_follow_refuses_a_scorer(levels, clips):
    with pytest.raises(VymovaError, match="scorer"):
        vymova.load(levels).recognizer(search="levels", scorer=len).follow(clips[0].audio)
