import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest

from evenhand.schemas.errors import InputError
from evenhand.schemas.source import Source
from evenhand.sources.documents import read_documents
from evenhand.sources.locate import locate


def names(base, skip=(), **settings):
    return [file.name for file in locate(Source(**settings), base, skip)]


def test_folders_and_globs_take_sources_alone(save, tmp_path):
    wanted = ["a [1].txt", "b/a.TXT", "b/c/d.csv.gz"]
    others = [
        ".hidden.txt",
        ".git/a.txt",
        "b/~$a.xlsx",
        "__MACOSX/a.txt",
        "cover.jpg",
        "README.md",
        "out/notes.txt",
    ]
    release = ["old/v1/data_manifest.yaml", "old/v1/rejected.parquet", "old/v1/data/train.parquet"]
    for name in wanted + others + release:
        save(name, "x")
    for path in (".", "*", "**/*", str(tmp_path)):
        assert names(tmp_path, [tmp_path / "out"], path=path) == wanted
    assert names(tmp_path, path="a [1].txt") == names(tmp_path, path="*.txt") == ["a [1].txt"]
    assert names(tmp_path, path="b\\c\\*.gz") == ["b/c/d.csv.gz"]
    assert names(tmp_path / "b", path=str(tmp_path / "a [1].txt")) == ["a [1].txt"]
    assert names(tmp_path, path="old/v1/data/*.parquet") == ["old/v1/data/train.parquet"]


def test_nothing_to_read(save, tmp_path):
    save("pictures/a.jpg", "x")
    with pytest.raises(InputError, match=r"\*\.txt: matches no file"):
        names(tmp_path, path="*.txt")
    with pytest.raises(InputError, match="pictures: holds no file that can be read"):
        names(tmp_path, path="pictures")


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = site.files.get(self.path.partition("?")[0])
            tag = hashlib.sha256(repr(content).encode()).hexdigest()
            status = site.down or (
                404 if content is None else 304 if self.headers["If-None-Match"] == tag else 200
            )
            site.log.append((status, self.headers["Authorization"]))
            self.send_response(status)
            self.send_header("ETag", tag)
            self.send_header("Content-Type", "text/csv")
            self.end_headers()
            self.wfile.write(content.encode() if status == 200 else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.files, site.log, site.down, site.url = {}, [], 0, f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()


def test_a_url_is_fetched_again_only_when_it_changes(server, tmp_path):
    source = Source(url=f"{server.url}/export")
    server.files["/export"] = "text\nOne.\n"
    [first] = locate(source, tmp_path)
    assert (first.name, first.sha256) == (source.url, hashlib.sha256(b"text\nOne.\n").hexdigest())
    assert [row.sections[0].text for row in read_documents(first, source)] == ["One."]
    assert locate(source, tmp_path) == [first]
    server.files["/export"] = "text\nTwo.\n"
    [second] = locate(source, tmp_path)
    assert second.sha256 != first.sha256
    server.down = 503
    assert locate(source, tmp_path) == [second]
    assert [status for status, _ in server.log] == [200, 304, 200, 503]


def test_credentials_stay_out_of_names_and_errors(server, tmp_path):
    server.files["/a.txt"] = "One."
    secret = server.url.replace("//", "//me:secret@")
    [one], [two] = (names(tmp_path, url=f"{secret}/a.txt?key=secret&page={page}") for page in (1, 2))
    assert one != two
    assert one.startswith(f"{server.url}/a.txt")
    with pytest.raises(InputError, match="the server answered 404") as caught:
        names(tmp_path, url=f"{secret}/b.txt?key=secret")
    assert "secret" not in one + str(caught.value)


def test_gutenberg_books_are_fetched_once(server, tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_GUTENBERG_MIRROR", server.url)
    server.files |= {"/cache/epub/7/pg7.txt": "Seven.", "/cache/epub/8/pg8.txt": "Eight."}
    assert names(tmp_path, gutenberg=[8, 7]) == ["gutenberg:7", "gutenberg:8"]
    assert names(tmp_path, gutenberg=7) == ["gutenberg:7"]
    assert len(server.log) == 2


def test_a_hub_dataset_follows_its_latest_commit(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    hashes = set()
    for commit in ("aaa", "bbb"):
        files = ["README.md", "dataset_infos.json", "train.csv", "train.jsonl", "test.jsonl"]
        listing = {"sha": commit, "siblings": [{"rfilename": name} for name in files]}
        server.files["/api/datasets/o/d"] = json.dumps(listing)
        server.files |= {f"/datasets/o/d/resolve/{commit}/{name}": commit for name in files}
        found = locate(Source(huggingface="o/d"), tmp_path)
        assert [file.name for file in found] == ["huggingface:o/d/test.jsonl", "huggingface:o/d/train.jsonl"]
        hashes.add(found[0].sha256)
    assert len(hashes) == 2
    assert names(tmp_path, huggingface="o/d", files="*.csv") == ["huggingface:o/d/train.csv"]
    assert {key for _, key in server.log} == {"Bearer made-up"}


def test_fsspec_storage(tmp_path):
    system, root = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    system.pipe(
        {f"{root}/a.txt": b"One.", f"{root}/b/c.txt": b"Two.", f"{root}/.d.txt": b"", f"{root}/e.png": b""}
    )
    assert names(tmp_path, path=root) == [f"{root}/a.txt", f"{root}/b/c.txt"]
    assert names(tmp_path, path=f"{root}/*.txt") == [f"{root}/a.txt"]
    system.pipe(f"{root}/a.txt", b"Changed.")
    assert locate(Source(path=root), tmp_path)[0].path.read_text() == "Changed."
    with pytest.raises(InputError, match="FileNotFoundError"):
        names(tmp_path, path=f"{root}/absent.txt")


def test_each_address_is_a_document(tmp_path):
    source = Source(sotu=(1790, 1790))
    documents = [next(read_documents(file, source)) for file in locate(source, tmp_path)]
    assert [document.name for document in documents] == ["sotu:1790-Washington-1", "sotu:1790-Washington-2"]
