"""The scikit-learn estimators, beside scikit-learn's own and the command line."""

import pickle
import subprocess
from functools import wraps
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import wfst
from wfst.sklearn import SVC, SVR, Features, Gram


def reads(classes, count=120):
    random = np.random.default_rng(classes)
    labels = random.integers(classes, size=count)
    return ["".join(random.choice(list("ACGT" + "ACGTA"[label] * 2), 30)) for label in labels], labels


@pytest.mark.parametrize(
    "names", [[-1, 1], ["b", "B"], [False, True], [2.0, 0.0, 1.0], ["b", "a", "Z", "C"]], ids=str
)  # fmt: skip
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_classifier_agrees_with_libsvm(names, is_weighted):
    texts, places = reads(len(names))
    labels = np.array(names)[places]
    weights = np.random.default_rng(0).uniform(0.1, 3, 80) if is_weighted else None
    options = {"C": 2, "tol": 1e-7, "class_weight": {names[0]: 3} if is_weighted else "balanced"}
    matrix = wfst.gram("spectrum(3)", texts, texts[:80], normalize=True)
    theirs = sklearn.svm.SVC(kernel="precomputed", **options).fit(matrix[:80], labels[:80], weights)
    ours = pickle.loads(pickle.dumps(SVC("spectrum(3)", **options).fit(texts[:80], labels[:80], weights)))

    assert ours.classes_.tolist() == theirs.classes_.tolist()
    scores = theirs.decision_function(matrix[80:])
    np.testing.assert_allclose(ours.decision_function(texts[80:]), scores, atol=1e-4)
    assert np.mean(ours.predict(texts[80:]) == theirs.predict(matrix[80:])) > 0.95
    assert ours.support_vectors_ == [texts[at] for at in ours.support_]
    pairs = matrix[80:, ours.support_] @ ours.dual_coef_.T + ours.intercept_
    np.testing.assert_allclose(ours.model_.decide(texts[80:])[0], pairs, atol=1e-6)
    assert {weight.label for weight in ours.feature_weights(1)} == set(names)


def test_the_regressor_agrees_with_libsvm():
    texts, targets = reads(5)
    weights = np.linspace(0.5, 2, len(texts))
    matrix = wfst.gram("spectrum(2)", texts)
    theirs = sklearn.svm.SVR(kernel="precomputed", C=0.1, epsilon=0.3, tol=1e-7).fit(matrix, targets, weights)
    ours = SVR("spectrum(2)", C=0.1, epsilon=0.3, normalize=False, tol=1e-7).fit(texts, targets, weights)
    np.testing.assert_allclose(ours.predict(texts), theirs.predict(matrix), atol=1e-3)


def test_feature_weights_make_the_decision():
    texts, labels = reads(2)
    model = SVC("spectrum(2)", normalize=False).fit(texts, labels)
    weights = {feature: weight if label else -weight for label, feature, weight in model.feature_weights(None)}
    wanted = sum(weights[texts[0][at : at + 2]] for at in range(29)) + model.intercept_[0]
    assert model.decision_function(texts[:1])[0] == pytest.approx(wanted)


def test_a_model_is_the_command_lines():
    texts, labels = reads(3)
    pd.DataFrame({"label": labels, "text": texts}).to_csv("train.csv", index=False)
    subprocess.run(["wfst", "svm", "train", "spectrum(3)", "train.csv", "-o", "command.wfm"], check=True)
    model = SVC("spectrum(3)").fit(texts, labels)
    model.save(Path("python.wfm"))
    assert Path("python.wfm").read_bytes() == Path("command.wfm").read_bytes()
    assert SVC.load("command.wfm").predict(texts).tolist() == model.predict(texts).astype(str).tolist()
    with pytest.raises(wfst.ArgumentError, match="no regressor"):
        SVR.load("command.wfm")


def test_searches_and_pipelines_use_several_processes():
    texts, labels = reads(2)
    search = GridSearchCV(SVC(), {"kernel": [wfst.spectrum(1), "spectrum(9)"], "C": [0.1, 10]}, cv=3, n_jobs=2)
    assert search.fit(pd.Series(texts), labels).best_params_["kernel"] != "spectrum(9)"
    table = pd.DataFrame({"read": texts, "noise": np.arange(len(texts)) % 2})
    columns = make_column_transformer((Features("spectrum(1)"), "read"), remainder="passthrough")
    assert cross_val_score(make_pipeline(columns, Ridge()), table, labels, n_jobs=2).mean() > 0.5
    precomputed = make_pipeline(Gram("spectrum(1)"), sklearn.svm.SVC(kernel="precomputed"))
    assert cross_val_score(precomputed, texts, labels).mean() > 0.85


def test_settings_cannot_change_a_model_with_the_number_of_processes():
    texts, labels = reads(2)
    with wfst.settings(tokens="words"):
        for jobs in [1, 2]:
            with pytest.raises(wfst.ArgumentError, match="tokens words"):
                cross_val_score(SVC("spectrum(1)"), texts, labels, n_jobs=jobs)
        assert SVC(wfst.spectrum(1)).fit(texts, labels).model_.kernel.tokens == "words"


def test_words_trees_and_lattices_are_records():
    words = [("to", "be"), ("be", "it"), ("a", "cat"), ("the", "cat")]
    trees = ["(S (N a) b)", "(S (N a) c)", "(T (V x) y)", "(T (V x) z)"]
    lattices = [wfst.eval(f'("{text}" @ 0.9) + ("xy" @ 0.1)') for text in ["ab", "aab", "cd", "cdd"]]
    for kernel, records in [("spectrum(1)", words), ("subset_tree(0.5)", trees), ("spectrum(2)", lattices)]:
        model = pickle.loads(pickle.dumps(SVC(kernel, C=10).fit(records, [0, 0, 1, 1])))
        assert model.predict(records).tolist() == [0, 0, 1, 1]
    assert SVC("spectrum(1)").fit(words, [0, 0, 1, 1]).predict(["my cat"]).tolist() == [1]


def test_features_are_those_of_count_vectorizer():
    texts, _ = reads(2)
    theirs = CountVectorizer(analyzer="char", ngram_range=(5, 5), lowercase=False).fit(texts[:60])
    ours = pickle.loads(pickle.dumps(Features("spectrum(5)").fit(texts[:60])))
    order = np.argsort(ours.get_feature_names_out())
    assert ours.get_feature_names_out()[order].tolist() == theirs.get_feature_names_out().tolist()
    assert (ours.transform(texts)[:, order] != theirs.transform(texts)).nnz == 0


@pytest.mark.parametrize("estimator", [SVC(), SVR(), Gram(), Features()], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
    ],
)
def test_the_checks_that_need_no_data(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


def spelt(X):
    """scikit-learn's checks make rows of numbers. Each becomes words, more of which are shared by nearer rows."""
    if not isinstance(X, list) or not isinstance(X[0], tuple):
        steps = (np.clip(np.asarray(X, dtype=float), -4, 8) * 4 + 17).astype(int)
        return [tuple(f"{at}:{step}" for at, size in enumerate(row) for step in range(size)) for row in steps]
    return X


@pytest.mark.parametrize(
    ("kind", "check"),
    [
        *(
            (kind, check)
            for kind in (SVC, SVR, Gram, Features)
            for check in [
                "check_estimators_fit_returns_self",
                "check_estimators_overwrite_params",
                "check_dont_overwrite_parameters",
                "check_dict_unchanged",
                "check_estimators_pickle",
                "check_estimators_unfitted",
                "check_fit_check_is_fitted",
                "check_fit_idempotent",
                "check_fit_score_takes_y",
                "check_methods_sample_order_invariance",
                "check_methods_subset_invariance",
                "check_pipeline_consistency",
            ]
        ),
        *(
            (kind, check)
            for kind in (SVC, SVR)
            for check in [
                "check_requires_y_none",
                "check_sample_weights_list",
                "check_sample_weights_not_an_array",
                "check_sample_weights_not_overwritten",
                "check_sample_weights_pandas_series",
                "check_sample_weights_shape",
                "check_supervised_y_2d",
                "check_supervised_y_no_nan",
            ]
        ),
        (SVC, "check_classifiers_classes"),
        (SVC, "check_classifiers_one_label"),
        (SVC, "check_classifiers_regression_target"),
        (SVC, "check_class_weight_classifiers"),
        (SVR, "check_regressors_int"),
        (SVR, "check_regressors_no_decision_function"),
        (Gram, "check_transformers_unfitted"),
        (Features, "check_transformers_unfitted"),
    ],
)
@pytest.mark.filterwarnings("ignore::wfst.Note", "ignore::wfst.ResultWarning")
def test_the_checks_on_numbers_spelt_as_words(kind, check, monkeypatch):
    for method in ["fit", "fit_transform", "transform", "predict", "decision_function"]:
        if hasattr(kind, method):
            monkeypatch.setattr(kind, method, taking_numbers(getattr(kind, method)))
    getattr(estimator_checks, check)(kind.__name__, kind("spectrum(1)"))


def taking_numbers(method):
    @wraps(method)
    def adapted(self, X, *others, **named):
        return method(self, spelt(X), *others, **named)

    return adapted


@pytest.mark.parametrize("names", [["b", "B"], ["b", "a", "Z"]], ids=str)
def test_probabilities_follow_the_classes(names, tmp_path):
    texts, places = reads(len(names))
    labels = np.array(names)[places]
    assert not hasattr(SVC(), "predict_proba")
    model = SVC("spectrum(1)", probability=True).fit(texts, labels)
    rows = model.predict_proba(texts)
    assert rows.sum(axis=1) == pytest.approx(1)
    assert np.mean(model.classes_[rows.argmax(axis=1)] == model.predict(texts)) > 0.9
    model.save(tmp_path / "m.wfm")
    assert np.sort(SVC.load(tmp_path / "m.wfm").predict_proba(texts)) == pytest.approx(np.sort(rows))


def test_the_library_takes_an_expression_for_a_kernel_and_an_estimator_for_a_model():
    texts, labels = reads(2)
    model = SVC("spectrum(2)").fit(texts, labels)
    assert wfst.decision(model, texts) == pytest.approx(wfst.decision(wfst.svm("spectrum(2)", texts, labels), texts))
    with pytest.raises(wfst.ArgumentError, match="record 2.*lower case"):
        model.predict([texts[0], texts[1].lower()])
