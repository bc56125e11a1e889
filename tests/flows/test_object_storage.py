import json
import secrets
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import s3fs

import evenhand
from evenhand.release.read import open_release
from evenhand.release.upload import finish_uploads, upload
from evenhand.schemas import errors
from evenhand.schemas.errors import InputError, Stopped
from evenhand.schemas.source import Source
from evenhand.sources.locate import locate
from tests.bucket import KEY, SECRET, refusal, storage_server
from tests.project import build, made_up_pairs, write_recipe
from tests.standin import standin

ROWS = made_up_pairs(40)


@pytest.fixture
def storage(tmp_path, monkeypatch):
    with storage_server() as storage:
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        for name, value in storage.environment(tmp_path).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path / "cache"))
        yield storage


@pytest.fixture
def s3(storage):
    return s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)


@pytest.fixture
def bucket(s3):
    name = f"s3://bucket-{secrets.token_hex(4)}"
    s3.mkdir(name)
    return name


@pytest.fixture(scope="module")
def rivals(tmp_path_factory):
    """Two different first versions of one dataset."""
    return [open_release(build(tmp_path_factory.mktemp("rival"), ROWS[:count])) for count in (20, 30)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def names(s3, folder):
    return {key[len(folder) - len("s3:/") :] for key in s3.find(folder)}


def only(release):
    return {f"v1/{name}" for name in (*release.record.files, "data_manifest.yaml")}


def test_every_command_works_in_a_bucket(tmp_path, storage, s3, bucket):
    s3.pipe(f"{bucket}/texts/a.jsonl", lines(ROWS[:30]))
    recipe = write_recipe(tmp_path / "one", sources=[{"path": bucket}], output=f"{bucket}/out")
    first, dataset = evenhand.build(recipe), f"{bucket}/out/set"
    assert (first.path, first.digest) == (
        f"{dataset}/v1",
        build(tmp_path, sources=[{"path": f"{bucket}/texts"}]).digest,
    )
    exported = evenhand.export(dataset, "jsonl")
    assert names(s3, exported.path) == set(exported.files) > {"train.jsonl"}

    # The source folder now holds a release and an export, which must not count as sources.
    storage.log.clear()
    assert evenhand.build(recipe).status == "unchanged"
    assert {method for method, _ in storage.log} == {"GET", "HEAD"}
    assert not any(path.endswith(".jsonl") for _, path in storage.log)

    s3.pipe(f"{bucket}/texts/more/b.jsonl", lines(ROWS[30:]))
    second = build(tmp_path / "two", sources=[{"path": f"{bucket}/**/*.jsonl"}], output=f"{bucket}/out")
    before, after = (evenhand.load(f"{dataset}/{name}").to_pylist() for name in ("v1", "latest"))
    assert (second.version, len(before), len(after)) == (2, 60, 80)
    assert all(row in after for row in before)

    assert evenhand.verify(dataset, rebuild=True, expect=second.digest).rebuilt
    assert "b.jsonl" in evenhand.diff(first, second).model_dump_json()
    assert f"{bucket}/texts/" in evenhand.trace(second, after[0]["id"]).model_dump_json()
    assert evenhand.audit(second).layout == "release"
    evaluation = evenhand.evaluate(dataset, detector="naive-bayes")
    assert json.loads(s3.cat(f"{evaluation.path}/evaluation.json"))["digest"] == second.digest
    for content in s3.cat(s3.find(dataset)).values():
        assert not any(word.encode() in content for word in (KEY, SECRET, storage.url, str(tmp_path)))

    s3.pipe(f"{dataset}/v2/README.md", b"Changed.")
    assert evenhand.verify(dataset).problems == ["README.md has changed: its SHA-256 is not the manifest's"]


@pytest.mark.parametrize("at", ["/.uploads/v1/", "/set/v1/"])
def test_a_killed_upload_shows_nothing_and_the_next_run_completes_it(tmp_path, storage, s3, bucket, at):
    def kill(request):
        if request.method == "PUT" and at in request.path and request.path.endswith("/rejected.parquet"):
            process.kill()
            return refusal(500, "InternalError")
        return None

    with standin() as server:
        recipe = write_recipe(tmp_path, ROWS[:12], output=bucket, generators=[server.generator()])
        storage.gate = kill
        process = subprocess.Popen([sys.executable, "-m", "evenhand", "build", recipe])
        assert process.wait(240) != 0
        storage.gate, asked = lambda _: None, len(server.calls)
        assert any(at in key for key in s3.find(bucket))
        for name in ("latest", "v1"):
            with pytest.raises(InputError):
                evenhand.load(f"{bucket}/set/{name}")
        built = evenhand.build(recipe)
        assert len(server.calls) == asked == 12
    assert (built.status, built.version, built.requests) == ("published", 1, 0)
    assert names(s3, f"{bucket}/set") == only(open_release(built))
    assert evenhand.verify(built).problems == []


def test_an_outage_at_any_write_leaves_all_or_nothing(storage, s3, bucket, rivals):
    release, dataset = rivals[0], f"{bucket}/whole"
    upload(release, f"{dataset}/v1")
    files = len(only(release))
    # Within and after the upload, at the claim, within the copy, at the manifest, and at the clearing away.
    for allowed in (1, files - 1, files, files + 2, 2 * files, 2 * files + 1):
        dataset, writes = f"{bucket}/set{allowed}", []

        def fail(request, writes=writes, allowed=allowed):
            writes.extend([request.path] * (request.method in ("PUT", "POST")))
            return refusal(503, "ServiceUnavailable") if len(writes) > allowed else None

        storage.gate = fail
        with pytest.raises(Stopped, match=r"storage failed .*\((ServiceUnavailable|503)\)"):
            upload(release, f"{dataset}/v1")
        storage.gate = lambda _: None
        assert s3.exists(f"{dataset}/v1/data_manifest.yaml") == (allowed > 2 * files)
        assert finish_uploads(dataset) == (files < allowed <= 2 * files)
        if allowed <= files:
            upload(release, f"{dataset}/v1")
        assert names(s3, dataset) == only(release)
        assert open_release(dataset).manifest_bytes == release.manifest_bytes


@pytest.mark.parametrize(
    ("held_at", "winner"), [("/claim", 1), ("/set/v1/passages.parquet", 0), ("/set/v1/data_manifest.yaml", 0)]
)
def test_of_two_machines_one_publishes(storage, s3, bucket, rivals, held_at, winner):
    """The first is held at one request, while the second goes from start to end."""
    held, freed = threading.Event(), threading.Event()

    def hold(request):
        if request.method == "PUT" and request.path.endswith(held_at) and not held.is_set():
            held.set()
            freed.wait(60)

    storage.gate = hold
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(upload, rivals[0], f"{bucket}/set/v1")]
        assert held.wait(60)
        runs.append(pool.submit(upload, rivals[1], f"{bucket}/set/v1"))
        runs[1].exception()
        published = s3.cat(s3.find(f"{bucket}/set/v1"))
        freed.set()
    assert runs[winner].exception() is None
    with pytest.raises(Stopped, match="another run published"):
        runs[1 - winner].result()
    assert s3.cat(s3.find(bucket)) == published
    assert evenhand.verify(f"{bucket}/set", expect=rivals[winner].record.digest).problems == []


def test_an_upload_that_lost_its_files_is_never_published(storage, s3, bucket, rivals):
    storage.gate = lambda request: (
        request.method == "PUT" and "/set/v1/" in request.path and refusal(500, "InternalError")
    )
    with pytest.raises(Stopped):
        upload(rivals[0], f"{bucket}/set/v1")
    storage.gate = lambda _: None
    s3.rm(s3.glob(f"{bucket}/set/.uploads/v1/*/passages.parquet"))
    with pytest.raises(InputError, match=f"delete {bucket}/set/.uploads/v1 and"):
        finish_uploads(f"{bucket}/set")
    assert not s3.exists(f"{bucket}/set/v1/data_manifest.yaml")


def test_a_listing_that_fails_leaves_out_no_source(tmp_path, storage, s3, bucket):
    def found(pattern):
        return [file.name.removeprefix(bucket) for file in locate(Source(path=bucket + pattern), tmp_path)]

    s3.pipe({f"{bucket}/{name}": b"Text." for name in ("a.txt", "b/c.txt", "d/e.txt", "d/f/g.txt")})
    s3.pipe(f"{bucket}/d/", b"")  # the marker that a web console makes for a folder
    assert found("/*.txt") == found("/a.txt") == ["/a.txt"]
    assert found("/*/*.txt") == ["/b/c.txt", "/d/e.txt"]
    assert found("/d") == found("/d/") == found("/d/**/*.txt") == ["/d/e.txt", "/d/f/g.txt"]
    storage.gate = lambda request: request.args.get("prefix") == "d/" and refusal(500, "InternalError")
    with pytest.raises(Stopped, match="storage failed"):
        found("/*/*.txt")


def test_an_outage_is_not_taken_for_damage(storage, bucket, rivals):
    upload(rivals[0], f"{bucket}/set/v1")
    for method, name in (("HEAD", "README.md"), ("GET", "train.parquet"), ("GET", "data_manifest.yaml")):
        for status, code, error in ((500, "InternalError", Stopped), (403, "AccessDenied", InputError)):
            storage.gate = lambda request: (
                request.method == method and request.path.endswith(name) and refusal(status, code)  # noqa: B023
            )
            with pytest.raises(error, match=r"storage failed|access was refused"):
                evenhand.verify(f"{bucket}/set")


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        ("bucket", InputError, "no such bucket"),
        ("key", InputError, "access was refused"),
        ("no key", InputError, r"access was refused \(NoCredentialsError\)"),
        ("key in the address", InputError, "leave the password or key out"),
        ("server", Stopped, "did not answer"),
        ("driver", InputError, r'pip install "\.\[s3\]"'),
    ],
)
def test_each_fault_is_one_line_before_any_request(tmp_path, monkeypatch, s3, bucket, fault, error, message):
    with socket.socket() as closed, standin() as server:
        closed.bind(("127.0.0.1", 0))
        if fault == "bucket":
            bucket += "-misspelt"
        elif fault == "key":
            monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
        elif fault == "no key":
            monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        elif fault == "key in the address":
            bucket = bucket.replace("://", f"://{KEY}:{SECRET}@")
        elif fault == "server":
            monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{closed.getsockname()[1]}")
        else:
            monkeypatch.setattr(errors, "find_spec", lambda _: None)
        for attempt in (
            lambda: build(tmp_path, ROWS, output=bucket, generators=[server.generator()]),
            lambda: build(tmp_path, sources=[{"path": f"{bucket}/*.jsonl"}]),
            lambda: evenhand.load(f"{bucket}/set"),
            lambda: evenhand.audit(f"{bucket}/set"),
        ):
            with pytest.raises(error, match=message) as caught:
                attempt()
            assert not any(word in str(caught.value) for word in ("\n", KEY, "made/up", "secret"))
        assert not server.calls
    assert fault != "bucket" or not s3.exists(bucket)
