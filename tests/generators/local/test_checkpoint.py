import json
import shutil

import pytest

from evenhand.generators.local.generate import check, load
from evenhand.schemas.errors import InputError
from tests.tiny_models import local


@pytest.fixture
def folder(llama, tmp_path):
    return shutil.copytree(llama, tmp_path / "copy")


def configure(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def refusal(model, **settings):
    with pytest.raises(InputError) as caught:
        load(local(model, **settings))
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_missing_folder_is_refused_by_the_check(tmp_path):
    with pytest.raises(InputError, match=r"\./absent is not a folder"):
        check(local("./absent"))
    with pytest.raises(InputError, match=r"has no config\.json"):
        check(local(tmp_path))


def test_the_recipes_folder_is_used(folder):
    generator = local("copy")
    generator._model_folder = folder
    assert load(generator).checkpoint.folder == folder


def test_an_impossible_name_is_refused():
    assert "neither a folder nor a model" in refusal("no such model")


@pytest.mark.parametrize("status", [401, 404])
def test_an_unknown_name_is_refused(status, monkeypatch, tmp_path):
    from http.server import BaseHTTPRequestHandler, HTTPServer
    from threading import Thread

    from huggingface_hub import constants

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        try:
            assert "nobody/nothing is neither a folder nor a model" in refusal("nobody/nothing")
        finally:
            server.shutdown()


def test_a_models_own_code_is_never_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    configure(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})
    assert "code of its own" in refusal(folder)
    assert not (folder / "ran").exists()


def test_an_encoder_is_refused(folder):
    (folder / "config.json").write_text('{"model_type": "bert", "architectures": ["BertForMaskedLM"]}')
    assert "choose a causal language model" in refusal(folder)


@pytest.mark.parametrize("engine", ["onnx", "transformers"])
def test_damaged_weights_are_refused(folder, engine):
    configure(folder, num_hidden_layers=3)
    assert "lacks weights such as model.layers.2" in refusal(folder, engine=engine)
    (folder / "model.safetensors").write_bytes(b"not weights")
    assert "cannot be loaded" in refusal(folder, engine=engine)


def test_a_missing_tokenizer_is_refused(folder):
    for file in folder.glob("tokenizer*"):
        file.unlink()
    assert "tokenizer" in refusal(folder)
