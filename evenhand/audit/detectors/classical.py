"""The four classifiers of the fiction study, and the baselines that stand beside them."""

import warnings
from typing import Any

import numpy as np

from evenhand.audit.detectors.problem import (
    Problem,
    Scored,
    Scores,
    best_epoch,
    by_class,
    kept_best,
    validated,
)
from evenhand.curation.sentences import length
from evenhand.schemas.ids import draw
from evenhand.schemas.tables import Indices

_TREE_ROWS = 4_000
_EPOCHS, _PATIENCE = 30, 5


def _shares(columns: Scores) -> Scores:
    return np.asarray(columns[:, 1] if columns.shape[1] == 2 else columns, np.float64)


def forest(problem: Problem) -> Scored:
    from sklearn.ensemble import RandomForestClassifier

    features, labels = problem.features.common(), problem.train.labels
    model = RandomForestClassifier(
        max_samples=min(len(labels), _TREE_ROWS), random_state=problem.seed, n_jobs=-1
    ).fit(features.train, labels)
    # Threads would add the trees' votes in any order, and so round them differently from run to run.
    return Scored(_shares(model.set_params(n_jobs=1).predict_proba(features.texts)))


def svm(problem: Problem) -> Scored:
    from sklearn.svm import LinearSVC

    model = LinearSVC(random_state=problem.seed).fit(problem.features.train, problem.train.labels)
    return Scored(by_class(model.decision_function(problem.features.texts)))


def naive_bayes(problem: Problem) -> Scored:
    from sklearn.naive_bayes import MultinomialNB

    model = MultinomialNB().fit(problem.features.train, problem.train.labels)
    return Scored(by_class(model.predict_joint_log_proba(problem.features.texts)))


def mlp(problem: Problem) -> Scored:
    """Stops on our validation rows: scikit-learn's own would be drawn row by row, across pairs."""
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

    features, labels = problem.features.common(), problem.train.labels
    model = MLPClassifier(
        (64,),
        batch_size=min(128, max(1, len(labels) // 8)),
        learning_rate_init=0.003,
        random_state=np.random.RandomState(problem.seed),
    )

    def log_probabilities(matrix: Any) -> Scores:
        return np.asarray(np.log(np.maximum(model.predict_proba(matrix), 1e-30)), np.float64)

    epochs, weights = [], []
    with threadpool_limits(1), warnings.catch_warnings():
        # scikit-learn turns Ctrl-C into a warning and carries on.
        warnings.filterwarnings("error", "Training interrupted")
        for epoch in range(_EPOCHS):
            try:
                model.partial_fit(features.train, labels, classes=np.unique(labels))
            except UserWarning:
                raise KeyboardInterrupt from None
            epochs.append(validated(log_probabilities(features.validation), problem.validation.labels))
            if best_epoch(epochs) == epoch:
                weights = [[layer.copy() for layer in part] for part in (model.coefs_, model.intercepts_)]
            elif epoch - best_epoch(epochs) >= _PATIENCE:
                break
        model.coefs_, model.intercepts_ = weights
        return Scored(by_class(log_probabilities(features.texts)), kept_best(epochs))


def small_tree(train: Scores, labels: Indices, rows: Scores, seed: int) -> Scores:
    """For a few plain numbers. Unlike a line, it also finds classes that differ only in spread."""
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(max_leaf_nodes=12, min_samples_leaf=0.03, random_state=seed)
    return _shares(model.fit(train, labels).predict_proba(rows))


def length_only(problem: Problem) -> Scored:
    """In the unit that the release is balanced in. Characters per word would be style, not length."""
    train, texts = (
        np.array([[length(text, problem.unit)] for text in each], float)
        for each in (problem.train.texts, problem.texts)
    )
    return Scored(small_tree(train, problem.train.labels, texts, problem.seed))


def random(problem: Problem) -> Scored:
    classes = int(problem.train.labels.max(initial=1)) + 1
    if classes == 2:
        return Scored(np.array([draw(problem.seed, text) for text in problem.texts]))
    return Scored(np.array([[draw(problem.seed, text, k) for k in range(classes)] for text in problem.texts]))
