import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from evenhand.curation.topics import embed as embedding
from evenhand.curation.topics.embed import ENGLISH_MODEL, MULTILINGUAL_MODEL, choose_model, condense, embed
from evenhand.curation.topics.model import model_folder
from evenhand.schemas.errors import InputError
from evenhand.schemas.topics import Topics
from tests.curation.topics.made_up import CLAIMS


def variant(folder, pooling):
    """The English model in a folder of its own, with another way of pooling."""
    (folder / "1_Pooling").mkdir(parents=True)
    for file in model_folder(ENGLISH_MODEL).glob("*.*"):
        (folder / file.name).symlink_to(file)
    modes = {f"pooling_mode_{mode}": mode == pooling for mode in ("cls_token", "mean_tokens")}
    (folder / "1_Pooling/config.json").write_text(json.dumps({"word_embedding_dimension": 384, **modes}))
    return str(folder)


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token"])
def test_vectors_match_sentence_transformers(tmp_path, pooling):
    from sentence_transformers import SentenceTransformer

    model, texts = variant(tmp_path, pooling), [*CLAIMS[::4], "", "word " * 400]
    original = SentenceTransformer(model, device="cpu").encode(texts)
    assert (embed(texts, model) * original).sum(axis=1).min() > 0.98


def test_a_vector_depends_on_its_text_alone():
    texts = [*CLAIMS, "", "\ud800 odd", "long " * 100_000]
    assert (embed(texts, ENGLISH_MODEL) == np.vstack([embed([text], ENGLISH_MODEL) for text in texts])).all()


def test_workers_give_the_same_vectors(monkeypatch):
    monkeypatch.setattr(embedding, "_SHARD", 10)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert (embed(CLAIMS, ENGLISH_MODEL, workers=pool.map) == embed(CLAIMS, ENGLISH_MODEL)).all()


def test_only_new_texts_are_embedded(tmp_path, monkeypatch):
    expected, asked, model = embed(CLAIMS, ENGLISH_MODEL), [], embedding.open_model(ENGLISH_MODEL)
    embed(CLAIMS[1:], ENGLISH_MODEL, tmp_path)
    monkeypatch.setattr(
        embedding, "open_model", lambda _: lambda *call: asked.extend(call[0]) or model(*call)
    )
    assert (embed(CLAIMS, ENGLISH_MODEL, tmp_path) == expected).all()
    assert asked == [condense(CLAIMS[0])]


def test_models_do_not_share_a_cache(tmp_path):
    models = [variant(tmp_path / pooling, pooling) for pooling in ("mean_tokens", "cls_token")]
    assert not np.array_equal(*(embed(CLAIMS[:1], model, tmp_path) for model in models))


def test_a_damaged_cache_is_made_again(tmp_path):
    expected = embed(CLAIMS[:2], ENGLISH_MODEL, tmp_path)
    next(tmp_path.rglob("*.sqlite")).write_text("damaged" * 100)
    assert (embed(CLAIMS[:2], ENGLISH_MODEL, tmp_path) == expected).all()


def test_house_style_does_not_move_a_claim():
    assert condense("Says “the U.S. didn’t spend $1,200.50 on it.”") == "US didnt spend $1"
    assert condense("Who funds the WHO?") == "funds WHO"
    assert condense("It is.") == "It is."


def test_the_language_chooses_the_model():
    assert choose_model(Topics(), "en") == ENGLISH_MODEL
    assert choose_model(Topics(), "any") == choose_model(Topics(), "de") == MULTILINGUAL_MODEL
    assert choose_model(Topics(model="mine"), "de") == "mine"


def test_translations_lie_together():
    texts = ["The tax was raised.", "Die Steuer wurde erhöht.", "税收提高了。", "Der Hund schläft."]
    vectors = embed(texts, MULTILINGUAL_MODEL)
    assert (vectors @ vectors[0] > 0.7).tolist() == [True, True, True, False]


def test_a_bad_model_is_one_line(tmp_path):
    with pytest.raises(InputError, match=r"topics\.model: .* has no model\.safetensors"):
        embed(["text"], str(tmp_path))
    model = variant(tmp_path, "mean_tokens")
    (tmp_path / "model.safetensors").unlink()
    (tmp_path / "model.safetensors").write_text("damaged")
    with pytest.raises(InputError, match=r"topics\.model: .* cannot be loaded"):
        embed(["text"], model)
