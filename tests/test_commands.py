"""The command line as a real process. Starting one is slow, so each test checks much."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

import vymova

COMMAND = [sys.executable, "-m", "vymova"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def run(*arguments, status=0, **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
    )
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture
def long_run(model_folder, corpus):
    """A command that has begun to print more than a pipe holds, so it cannot have finished."""
    with subprocess.Popen(
        [*COMMAND, "recognize", model_folder, corpus.train, corpus.test, "--format", "jsonl"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Whatever started the tests may be ignoring Ctrl-C, and a child would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline()
        yield process


def messages(stderr):
    return [line for line in stderr.splitlines() if line and not line.startswith(b"Compiling")]


def test_help_lists_the_demo_first():
    assert run("--help").stdout.split("Commands:")[1].split()[0] == "demo"


def test_train_names_what_it_sets_aside_and_succeeds(recordings, tmp_path):
    (recordings / "03.wav").write_bytes(b"")
    done = run("train", recordings, "--out", tmp_path / "model", "--jobs", 1)
    assert done.stdout == ""
    assert "03.wav: the file is empty" in done.stderr
    trained = json.loads(run("info", tmp_path / "model", "--json").stdout)["training"]
    assert (trained["recordings"], trained["set_aside"]) == (11, 1)


def test_recognize_prints_ids_and_texts_in_utf8(model, model_folder, corpus, clips, tmp_path):
    direct = shutil.copy(clips[0].audio, tmp_path / "мій запис.wav")
    done = run("recognize", model_folder, direct, corpus.test, PYTHONIOENCODING="ascii")
    recognizer = model.recognizer()
    inputs = [("мій запис", direct), *((each.id, each.audio) for each in clips)]
    expected = [f"{name}\t{recognizer.recognize(audio).text}" for name, audio in inputs]
    assert done.stdout.splitlines() == expected


def test_nbest_prints_jsonl(model_folder, clips):
    record = json.loads(run("recognize", model_folder, clips[0].audio, "--nbest", 3).stdout)
    assert list(record) == ["id", "text", "confidence", "words", "alternatives"]
    assert list(record["words"][0]) == ["word", "start", "end", "confidence", "phones"]
    assert list(record["words"][0]["phones"][0]) == ["phone", "start", "end"]
    assert list(record["alternatives"][0]) == ["text", "score"]
    assert record["alternatives"][0]["text"] == record["text"]
    assert 0 <= record["confidence"] <= 1


def test_one_bad_input_gives_status_1_and_the_rest_as_ctm(model_folder, corpus, clips, tmp_path):
    inputs = [tmp_path / "lost.wav", clips[0].audio]
    options = ["--grammar", corpus.grammar, "--format", "ctm"]
    done = run("recognize", model_folder, *inputs, *options, status=1)
    assert "lost.wav: there is no such file" in done.stderr
    for line, true in zip(done.stdout.splitlines(), corpus.truth[clips[0].id], strict=True):
        name, channel, start, length, word, _ = line.split()
        assert (name, channel, word) == (clips[0].audio.stem, "1", true.word)
        times = float(start), float(start) + float(length)
        assert times == pytest.approx((true.start, true.end), abs=0.08)


def test_align_and_check_give_status_1_for_one_bad_recording(model_folder, recordings, tmp_path):
    (recordings / "03.txt").unlink()
    done = run("align", model_folder, recordings, "--out", tmp_path / "out", status=1)
    assert done.stdout == ""
    assert "03.wav: it has no transcript" in done.stderr
    assert len(list((tmp_path / "out").glob("*.TextGrid"))) == 11
    assert "03.wav: it has no transcript" in run("check", recordings, status=1).stdout


def test_evaluate_prints_json(model, model_folder, corpus):
    record = json.loads(run("evaluate", model_folder, corpus.test, "--isolated", "--json").stdout)
    expected = vymova.evaluate(model.recognizer(isolated=True), corpus.test)
    assert record["word_error_rate"] == expected.word_error_rate > 0.5
    assert (record["words"], record["deletions"]) == (expected.words, expected.deletions)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("recognize {model} {empty}/lost.wav", r"lost\.wav: there is no such file"),
        ("recognize {empty} clip.wav", r"no readable model\.json"),
        ("recognize {model} clip.wav --format jsnl", "'jsonl'"),
        ("train {empty} --out {empty}/model", "has no recordings"),
        ("demo {model}", "is not a demo"),
        ("train", "Missing argument"),
    ],
)
def test_status_2_when_nothing_can_be_done(command, message, model_folder, tmp_path):
    arguments = [each.format(model=model_folder, empty=tmp_path) for each in command.split()]
    done = run(*arguments, status=2)
    assert done.stdout == ""
    assert re.search(message, done.stderr)
    assert list(tmp_path.iterdir()) == []


@posix_only
def test_a_closed_pipe_ends_the_command_quietly(long_run):
    long_run.stdout.close()
    assert messages(long_run.stderr.read()) == []
    assert long_run.wait() != 0


@posix_only
def test_ctrl_c_ends_the_command_quietly(long_run):
    long_run.send_signal(signal.SIGINT)
    assert messages(long_run.communicate()[1]) == []
    assert long_run.returncode == 130


def test_ctrl_c_while_starting_is_quiet():
    program = """
import sys

class Interrupter:
    def find_spec(self, name, *_):
        if name == "click":
            raise KeyboardInterrupt

sys.meta_path.insert(0, Interrupter())
import vymova.__main__
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
