"""Sound and pictures from small files that the tests make. No face is needed."""

import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from vymova.errors import VymovaError
from vymova.features import video_streams
from vymova.features.audio import read_sound
from vymova.features.lips import lips_from_video
from vymova.features.video import has_picture
from vymova.features.video_pictures import read_pictures

RATE = 16000
KINDS = {
    "a.mp4": ("aac", "libx264"),
    "a.mov": ("pcm_s16le", "mpeg4"),
    "a.mkv": ("flac", "libx264"),
    "a.ts": ("aac", "libx264"),
    "a.webm": ("libopus", "libvpx"),
}


def film(path, sound="aac", picture="libx264", *, seconds=6, stamps=None, sound_at=0.0, **more):
    """A beep and a flash that begin halfway through each second. `stamps` are in ms."""
    with av.open(str(path), "w", options=more.get("options")) as file:
        audio = sound and file.add_stream(sound, rate=RATE, layout="mono")
        video = picture and file.add_stream(picture, rate=50)
        packets = []
        if video:
            video.cctx.width, video.cctx.height, video.cctx.gop_size = 64, 48, 100
            video.cctx.time_base, video.cctx.thread_count = Fraction(1, 1000), 1
            if more.get("is_cover"):
                video.cctx.pix_fmt = "rgb24"
                video.disposition = av.stream.Disposition.attached_pic
            for stamp in stamps or range(0, 1000 * seconds, 20):
                pixels = np.full((48, 64, 3), 200 * (500 <= stamp % 1000 < 600), np.uint8)
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
                frame.pts, frame.time_base = stamp, Fraction(1, 1000)
                packets += video.encode(frame)
            packets += video.encode()
        if audio:
            times = np.arange(round(sound_at * RATE), seconds * RATE) / RATE
            wave = 0.5 * np.sin(2000 * np.pi * times) * (abs(times % 1 - 0.55) < 0.05)
            frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "flt", "mono")
            frame.rate, frame.pts = RATE, round(sound_at * RATE)
            packets += audio.encode(frame) + audio.encode()
        for packet in sorted(packets, key=lambda each: each.dts * float(each.time_base)):
            file.mux(more.get("alter", lambda each: each)(packet))
    return path


def beeps(sound):
    loud = np.flatnonzero(abs(sound.samples) > 0.2) / sound.rate + sound.start
    return loud[np.diff(loud, prepend=-1) > 0.2]


def pictures(path, start=0.0, end=None):
    return np.array([(each.time, each.pixels.mean()) for each in read_pictures(path, start, end)])


def flashes(path):
    times, levels = pictures(path).T
    return times[np.diff(levels, prepend=0) > 100]


@pytest.fixture(scope="module", params=KINDS)
def video(request, tmp_path_factory):
    return film(tmp_path_factory.mktemp("video") / request.param, *KINDS[request.param])


def test_sound_and_picture_share_a_clock(video):
    assert has_picture(video)
    heard = beeps(read_sound(video))
    assert len(heard) == 6
    assert flashes(video) == pytest.approx(heard + 0.01, abs=0.003)


@pytest.mark.parametrize("start", [0.3, 1.2, 3.3, 5.0])
def test_a_segment_is_a_part_of_the_whole(video, start):
    part, whole = read_sound(video, start, start + 0.8), beeps(read_sound(video))
    assert (part.start, part.end) == pytest.approx((start, start + 0.8))
    assert beeps(part) == pytest.approx([whole[int(start)]], abs=0.002)
    every = pictures(video)
    inside = (start <= every[:, 0]) & (every[:, 0] < start + 0.8)
    assert pictures(video, start, start + 0.8) == pytest.approx(every[inside])


def test_a_segment_past_the_end_is_refused(video):
    with pytest.raises(VymovaError, match=r"line 3: .* outside the recording, which lasts 6\."):
        read_sound(video, 50, 51, name="line 3")


def test_a_segment_decodes_little_else(tmp_path, monkeypatch):
    path, seen = film(tmp_path / "a.mp4", seconds=20), []
    decoded = video_streams._decoded
    monkeypatch.setattr(
        video_streams,
        "_decoded",
        lambda *given: (seen.append(each[0]) or each for each in decoded(*given)),
    )
    read_sound(path, 15, 16)
    pictures(path, 15, 16)
    assert 12 < min(seen) < max(seen) < 17


@pytest.mark.parametrize("name", ["a.m4a", "a.aac", "take:1.m4a"])
def test_sound_that_libsndfile_lacks(tmp_path, name):
    path = film(tmp_path / name, picture=None)
    assert not has_picture(path)
    assert np.diff(beeps(read_sound(path))) == pytest.approx(np.ones(5), abs=0.002)


def test_sound_that_starts_late_is_padded(tmp_path):
    path = film(tmp_path / "a.mkv", "flac", sound_at=1.25)
    assert beeps(read_sound(path)) == pytest.approx(flashes(path)[1:] - 0.01, abs=0.002)


def test_the_clock_starts_with_the_file(tmp_path):
    path = film(tmp_path / "a.mkv", "flac", options={"output_ts_offset": "100"})
    assert beeps(read_sound(path, 3, 4)) == pytest.approx([3.5], abs=0.002)
    assert flashes(path) == pytest.approx(np.arange(6) + 0.51)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_uneven_and_dropped_frames_keep_their_times(tmp_path, name):
    path = film(tmp_path / name, stamps=[0, 40, 80, 400, 440, 460, 480, 580, 680], seconds=1)
    assert 1000 * pictures(path)[:, 0] == pytest.approx([20, 60, 100, 420, 450, 470, 490, 630, 730])


def test_damaged_packets_leave_gaps(tmp_path):
    def damage(packet):
        if 1.7 < packet.pts * float(packet.time_base) < 1.95:
            packet.update(b"\xff" * packet.size)
        return packet

    path = film(tmp_path / "a.mp4", alter=damage)
    assert beeps(read_sound(path)) == pytest.approx(np.arange(6) + 0.5, abs=0.002)
    assert flashes(path) == pytest.approx(np.arange(6) + 0.51)


def test_a_wild_time_stamp_is_passed_over(tmp_path):
    frames = iter([(time, None) for time in (0, 1, 900, 3, -50, 5)])
    assert [time for time, _ in video_streams._in_order(tmp_path, frames)] == [0, 1, 3, 5]


def test_joined_files_whose_clock_starts_again_are_refused(tmp_path):
    path = film(tmp_path / "a.ts")
    path.write_bytes(2 * path.read_bytes())
    with pytest.raises(VymovaError, match="time stamps jump back"):
        read_sound(path)


def test_a_file_cut_short_is_refused(tmp_path):
    path = film(tmp_path / "a.m4a", picture=None, options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(VymovaError, match="cut short"):
        read_sound(path)


def test_a_silent_film_has_no_sound(tmp_path):
    with pytest.raises(VymovaError, match=r"a\.mp4: the video has no sound track"):
        read_sound(film(tmp_path / "a.mp4", None, seconds=1))


def test_cover_art_is_no_picture(tmp_path):
    path = film(tmp_path / "a.mp4", "aac", "png", stamps=[0], seconds=1, is_cover=True)
    assert not has_picture(path)
    with pytest.raises(VymovaError, match="has no picture"):
        lips_from_video(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", None, "no such file"),
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"not a film" * 99, "known format"),
        ("a.txt", b"not a film\n" * 999, "known format"),
    ],
)
def test_unreadable_files(tmp_path, name, content, cause):
    path = tmp_path / name
    if content is not None:
        path.write_bytes(content)
    assert not has_picture(path)
    for read in (read_sound, lips_from_video):
        with pytest.raises(VymovaError, match=cause):
            read(path)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    path = film(tmp_path / "a.mp4", seconds=1)
    monkeypatch.setitem(sys.modules, "av", None)
    for read in (has_picture, read_sound, lips_from_video):
        with pytest.raises(VymovaError, match=r"a\.mp4: .*vymova\[video\]"):
            read(path)


def test_plain_sound_loads_none_of_the_extra(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.ones(RATE), RATE)
    script = """
import pathlib, sys
from vymova.features import audio, face_model, lips, video
audio.read_sound(path := pathlib.Path(sys.argv[1]))
assert not video.has_picture(path)
assert not {"av", "cv2", "pooch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.wav"], check=True)
