"""Meanings from tags, and the choice among a search's best sentences."""

import json
import math
import unicodedata

import pytest
from test_commands import run

import vymova
from vymova import Meaning
from vymova.language.grammar import read_grammar
from vymova.recognition.third_level import Interpreter, meaning_of


@pytest.fixture
def grammar(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "g.jsgf").write_text(text, encoding)
        return tmp_path / "g.jsgf"

    return write


@pytest.mark.parametrize(
    ("rule", "said", "intent", "slots"),
    [
        ("go home", "Go home", "a", {}),
        ("go (to the hall){room} now", "go to the hall now", "a", {"room": "to the hall"}),
        ("up{state=on} | down{state:off}", "down", "a", {"state": "off"}),
        ("go{intent=Go} | stop{intent = Stop}", "stop", "Stop", {}),
        ("(go | stop){intent} now", "go now", "go", {}),
        ('go{a=1; b="x; y"}{c}{}', "go", "a", {"a": "1", "b": "x; y", "c": "go"}),
        (r"go{a=\}; b=12:30}", "go", "a", {"a": "}", "b": "12:30"}),
        ("[please]{polite=yes} go [now]{when}", "go", "a", {}),
        ("[please]{polite=yes} go", "please go", "a", {"polite": "yes"}),
        ("go (fast{speed} | <NULL>{speed=usual})", "go", "a", {"speed": "usual"}),
        ("(one{n=1} | two{n=2})+", "two one two", "a", {"n": "2 1 2"}),
        ("(lounge{room=hall} | attic){room}", "lounge", "a", {"room": "hall"}),
        ("(lounge{room=hall} | attic){room}", "attic", "a", {"room": "attic"}),
        ("one <a>{rest} | two{last}", "one two", "a", {"last": "two", "rest": "two"}),
        ("/1/ go{x=rare} | /2/ go{x=usual}", "go", "a", {"x": "usual"}),
        ("go{x=first} | go{x=second}", "go", "a", {"x": "first"}),
        ("go <b>; public <b> = stop{x}", "stop", "b", {"x": "stop"}),
        ("go <b>; public <b> = stop{x}", "go stop", "a", {"x": "stop"}),
        ("go{__import__('os').abort()}", "go", "a", {"__import__('os').abort()": "go"}),
        ("[go]", "", None, {}),
        ("go home", "go", None, {}),
    ],
)
def test_meanings(grammar, rule, said, intent, slots):
    found = read_grammar(grammar(f"public <a> = {rule};"))
    assert meaning_of(found, said.split()) == Meaning(intent, slots)


def test_tags_as_people_type_them(grammar):
    text = unicodedata.normalize("NFD", "public <a> = йди {край\xa0=\xa0“мій  рай”};\r\n")
    found = read_grammar(grammar(text, "utf-16"))
    assert meaning_of(found, ["йди"]).slots == {"край": "мій рай"}


def test_the_interpreter_adds_all_that_it_knows(grammar, tmp_path):
    (tmp_path / "text").write_text("go home\n" * 5 + "go on\n")
    lm = vymova.build_lm(tmp_path / "text")
    rules = read_grammar(grammar("public <a> = go (/1/ home | /3/ on);"))
    interpreter = Interpreter(2.0, lm=lm, grammar=rules, scorer=lambda words: -len(words[-1]))
    found = interpreter.choose([(["go"], 9.0), (["go", "home"], -30.0), (["go", "on"], -1.0)])
    assert [at for at, _ in found] == [2, 1]
    assert found[0][1] == pytest.approx(-1 + 2 * (lm.score("go on") + math.log(0.75) - 2))


def test_an_ngram_replaces_the_searchs_own_chances(model, clips, tmp_path):
    (tmp_path / "text").write_text("\n".join(each.text for each in clips[1:4]))
    lm, audio = vymova.build_lm(tmp_path / "text"), clips[1].audio
    direct = model.recognizer(lm=lm).recognize(audio).alternatives[0]
    again = model.recognizer(lm=lm, scorer=lm).recognize(audio).alternatives[0]
    assert (again.text, again.score) == (direct.text, pytest.approx(direct.score, abs=0.01))
    rivals = [(["zebra"], 0.0), (clips[1].text.split()[:1], 0.0)]
    assert Interpreter(1.0, lm=lm).choose(rivals)[0][0] == 1


@pytest.mark.parametrize(
    "options", [{}, {"isolated": True, "lag": "none", "reject": False}, {"units": "phones"}]
)
def test_with_several_streams(paired, clips, tracks, options):
    audio, streams = clips[0].audio, {"coils": tracks[clips[0].id]}
    listed = paired.recognizer(**options).recognize(audio, nbest=2, streams=streams)
    wanted = listed.alternatives[1].text.split()
    if "units" not in options:
        chooser = paired.recognizer(scorer=lambda words: 1e4 * (words == wanted), **options)
        assert [each.word for each in chooser.recognize(audio, streams=streams).words] == wanted


def test_a_grammar_gives_meanings_in_direct_search(model, model_folder, clips, grammar):
    clip = next(each for each in clips if each.text == "turn off the light")
    path = grammar("public <switch> = turn (on{to=1} | off{to=0}) the (door | light){what};")
    done = run("recognize", model_folder, clip.audio, "--grammar", path, "--format", "jsonl")
    expected = {"intent": "switch", "slots": {"to": "0", "what": "light"}}
    assert json.loads(done.stdout)["meaning"] == expected
    assert model.recognizer(scorer=path).recognize(clip.audio).meaning == Meaning(**expected)
    silence = model.recognizer(grammar=path).recognize([0.0] * 8000, 16000)
    assert silence.meaning == Meaning(None, {})
    assert "meaning" not in model.recognizer().recognize(clip.audio).format("jsonl")


def test_the_result_follows_the_scorers_winner(model, clips):
    audio = clips[0].audio
    plain = model.recognizer().recognize(audio, nbest=20)
    assert model.recognizer(scorer=lambda _: 0).recognize(audio, nbest=20) == plain
    wanted = plain.alternatives[2]
    scorer = lambda words: 100.0 * (" ".join(words) == wanted.text)  # noqa: E731
    result = model.recognizer(scorer=scorer).recognize(audio, nbest=2)
    assert [each.text for each in result.alternatives] == [wanted.text, plain.text]
    assert result.alternatives[0].score == pytest.approx(wanted.score + 800, abs=0.01)
    aligned = model.align(audio, wanted.text).words
    assert [each.word for each in result.words] == result.text.split() == wanted.text.split()
    assert [e.end for e in result.words] == pytest.approx([e.end for e in aligned], abs=0.05)
    assert result.words[0].confidence > 0.9
    assert model.recognizer(scorer=lambda _: -math.inf).recognize(audio).words == ()


@pytest.mark.parametrize("score", [None, math.nan, math.inf, "1", True])
def test_a_scorer_must_give_a_log_score(model, clips, score):
    with pytest.raises(vymova.VymovaError, match="the scorer: it gave"):
        model.recognizer(scorer=lambda _: score).recognize(clips[0].audio)


def test_a_scorer_must_be_one(model):
    with pytest.raises(vymova.VymovaError, match="not a scorer"):
        model.recognizer(scorer=3)
