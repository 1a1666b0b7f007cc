"""The named image sets, against a local stand-in for their publishers."""

import base64
import gzip
import hashlib
import http.server
import threading

import pytest

from study.errors import StudyError
from study.readers.images import downloads
from study.readers.images.downloads import IDX_FILES
from tests.study.readers.images.samples import (
    FIRST_EIGHT,
    LABELS,
    LAST_FOUR,
    assert_holds,
    idx_bytes,
    idx_files,
    quickdraw_bytes,
    read,
)

TWO_CLASSES = {"classes": ["cat", "hot dog"]}


@pytest.fixture
def served_files(tmp_path, monkeypatch):
    """The files of a local server, by path. It is the only address that the named sets then know."""
    files = {f"/{name}.gz": gzip.compress(content) for name, content in idx_files().items()}
    files["/cat.npy"] = quickdraw_bytes(5)
    files["/hot%20dog.npy"] = quickdraw_bytes(6)
    md5_sums = {path: base64.b64encode(hashlib.md5(content).digest()).decode() for path, content in files.items()}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in files else 503)
            self.send_header("x-goog-hash", f"md5={md5_sums.get(self.path)}")
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}/"
        digests = tuple(hashlib.sha256(content).hexdigest() for content in idx_files().values())
        mnist = downloads.IdxSet(address, digests, classes=tuple("abcdefghij"))
        monkeypatch.setattr(downloads, "IDX_SETS", {"mnist": mnist})
        monkeypatch.setattr(downloads, "QUICKDRAW_ADDRESS", address)
        monkeypatch.setattr(downloads, "SYSTEM_FOLDER", tmp_path / "system")
        monkeypatch.setenv("PROTOSTUDY_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield files
        server.shutdown()


@pytest.fixture
def system_copy(served_files, tmp_path):
    """The folder of a copy of MNIST that a system package installed. Nothing can be downloaded."""
    folder = tmp_path / "system/mnist"
    folder.mkdir(parents=True)
    for name, content in idx_files().items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content))
    served_files.clear()
    return folder


def test_mnist_is_downloaded_once(served_files):
    assert_holds(read("mnist"), FIRST_EIGHT, LAST_FOUR, classes=("a", "b"))
    served_files.clear()
    assert_holds(read("mnist"), FIRST_EIGHT, LAST_FOUR, classes=("a", "b"))


def test_quickdraw_s_classes_are_downloaded_once(served_files):
    assert read("quickdraw", images=TWO_CLASSES).class_sizes == {"cat": 5, "hot dog": 5}
    served_files.clear()
    assert read("quickdraw", images=TWO_CLASSES).class_sizes == {"cat": 5, "hot dog": 5}


def test_a_copy_on_the_system_is_found(system_copy):
    assert_holds(read("mnist"), FIRST_EIGHT, LAST_FOUR, classes=("a", "b"))


def test_a_local_file_with_other_content_is_refused_by_name(system_copy):
    swapped_labels = idx_bytes(1 - LABELS[8:])
    (system_copy / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(swapped_labels))
    with pytest.raises(StudyError, match=r"t10k-labels-idx1-ubyte\.gz is not mnist's"):
        read("mnist")


@pytest.mark.parametrize("name", ["mnist", "quickdraw"])
def test_a_download_with_a_wrong_checksum_is_refused_and_not_kept(served_files, tmp_path, name):
    served_files["/train-images-idx3-ubyte.gz"] = gzip.compress(b"other")
    served_files["/cat.npy"] = served_files["/cat.npy"][:-1]
    with pytest.raises(StudyError, match="checksum"):
        read(name, images={"classes": ["cat"]})
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_failed_download_says_which_files_to_put_where(served_files, tmp_path):
    served_files.clear()
    with pytest.raises(StudyError) as refusal:
        read("mnist")
    for fact in (*IDX_FILES, str(tmp_path / "cache/mnist"), "--data"):
        assert fact in str(refusal.value)
