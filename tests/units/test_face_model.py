"""Fetching the face model, from a server of the test's own."""

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from vymova.errors import VymovaError
from vymova.features import face_model
from vymova.features.face_model import face_model_path

BUNDLE = b"stands for the bundle"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.content = 0, 200, BUNDLE
        monkeypatch.setattr(face_model, "ADDRESS", f"http://127.0.0.1:{server.server_port}/a.task")
        monkeypatch.setattr(face_model, "SHA256", hashlib.sha256(BUNDLE).hexdigest())
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
        monkeypatch.delenv("VYMOVA_FACE_MODEL", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def assert_refused(given, cause):
    with pytest.raises(VymovaError, match=cause) as caught:
        face_model_path(given)
    assert "--face-model" in caught.value.problem.fix
    assert face_model.ADDRESS in caught.value.problem.fix


def test_many_threads_and_later_calls_share_one_download(server, caplog):
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(face_model_path, [None] * 4))
    assert paths == {face_model_path(None)}
    assert paths.pop().read_bytes() == BUNDLE
    assert server.requests == 1
    assert [each.levelname for each in caplog.records] == ["WARNING"]


def test_a_corrupt_download_is_not_kept(server, tmp_path):
    server.content = b"something else"
    assert_refused(None, "wrong checksum")
    assert not list((tmp_path / "vymova").iterdir())


def test_a_damaged_copy_is_fetched_again():
    face_model_path(None).write_bytes(b"half")
    assert face_model_path(None).read_bytes() == BUNDLE


def test_a_server_that_lacks_the_file(server):
    server.status = 404
    assert_refused(None, "could not be downloaded")


def test_a_server_that_is_down(server):
    server.shutdown()
    server.server_close()
    assert_refused(None, "could not be downloaded")


def test_the_argument_comes_before_the_environment(server, tmp_path, monkeypatch):
    for name in ("given", "set"):
        (tmp_path / name).write_bytes(BUNDLE)
    monkeypatch.setenv("VYMOVA_FACE_MODEL", str(tmp_path / "set"))
    assert face_model_path(tmp_path / "given") == tmp_path / "given"
    assert face_model_path(None) == tmp_path / "set"
    assert server.requests == 0


def test_a_named_file_must_be_the_bundle(server, tmp_path, monkeypatch):
    (tmp_path / "other").write_bytes(b"something else")
    assert_refused(tmp_path / "other", "not the published")
    assert_refused(tmp_path, "cannot be read")
    monkeypatch.setenv("VYMOVA_FACE_MODEL", str(tmp_path / "missing"))
    assert_refused(None, "VYMOVA_FACE_MODEL.*cannot be read")
    assert server.requests == 0
