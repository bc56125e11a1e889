import numpy as np
import pytest

from evenhand.audit.detectors.encoder import ai_labels, classifier, fine_tuned
from evenhand.audit.detectors.problem import Examples, Problem
from evenhand.schemas.errors import InputError
from tests.standin import made_up_passages

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.mark.parametrize(
    ("labels", "chosen", "expected"),
    [
        (["Fake", "Real"], None, [0]),
        (["human-written", "machine_generated"], None, [1]),
        (["Not AI", "A.I."], None, [1]),
        (["Human", "Claude"], None, [1]),
        (["human", "ChatGPT", "LLM"], None, [1, 2]),
        (["LABEL_0", "LABEL_1"], "label_0", [0]),
        (["LABEL_0", "LABEL_1"], "1", [1]),
    ],
)
def test_which_label_means_ai(labels, chosen, expected):
    assert ai_labels(dict(enumerate(labels)), chosen, "model") == expected


@pytest.mark.parametrize(
    "labels",
    [["LABEL_0", "LABEL_1"], ["NEGATIVE", "POSITIVE"], ["LABEL_0"], ["human", "mixed", "AI"], ["AI", "fake"]],
)
def test_doubtful_labels_are_refused(labels):
    with pytest.raises(InputError, match="name it with --ai-label"):
        ai_labels(dict(enumerate(labels)), None, "model")


def examples(count, seed):
    texts = made_up_passages(count, seed, sentences=1)
    labels = np.arange(count) % 2
    return Examples(
        [f"Truly, wonderfully: {t}" if ai else t for t, ai in zip(texts, labels, strict=True)], labels
    )


def test_fine_tuning_keeps_the_best_validation_epoch():
    pytest.importorskip("transformers")
    texts, labels = examples(16, 1)
    # Against labels that are the wrong way round, each epoch of learning does worse than the last.
    problem = Problem(texts, examples(64, 0), Examples(texts, 1 - labels))
    scored = fine_tuned(ENCODER, 3).score(problem)
    assert [epoch.kept for epoch in scored.epochs] == [True, False, False]
    assert (scored.epochs[-1].accuracy, scored.epochs[-1].loss > scored.epochs[0].loss + 0.02) == (0, True)
    loss = np.logaddexp(0, np.where(labels == 1, scored.scores, -scored.scores)).mean()
    assert loss == pytest.approx(scored.epochs[0].loss, abs=1e-3)


def test_a_classifier_scores_as_its_own_pipeline_does(tmp_path):
    transformers = pytest.importorskip("transformers")
    with pytest.raises(InputError, match="not a trained text classifier"):
        classifier(ENCODER, None)
    transformers.set_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        ENCODER, id2label={0: "Fake", 1: "Real"}, num_hidden_layers=1, initializer_range=0.5
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = ["A long one. " * 400, "Short.", *made_up_passages(3)]
    pipeline = transformers.pipeline(
        "text-classification", model, tokenizer=tokenizer, top_k=None, device="cpu"
    )
    expected = [
        next(each["score"] for each in found if each["label"] == "Fake")
        for found in pipeline(texts, truncation=True)
    ]
    scores = classifier(str(tmp_path), None).score(Problem(texts)).scores
    assert 1 / (1 + np.exp(-scores)) == pytest.approx(expected, abs=1e-5)
    assert np.ptp(expected) > 1e-3
