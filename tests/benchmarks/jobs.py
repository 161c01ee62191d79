"""One benchmark job for each library: train on one file, and predict another's rows.

Each job imports its own library, so that `python jobs.py NAME TRAIN TEST` includes the
import time.
"""

import os
import sys

ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
sys.path.insert(0, ROOT)
ADULT_PATH = os.path.join(ROOT, "adult.data")
NUMERIC_COLUMNS = (
    "age fnlwgt education_num capital_gain capital_loss hr_per_week".split()
)
# sgd.py's feature crosses, for scikit-learn. Tree models learn interactions themselves,
# and crosses make Vowpal Wabbit's results worse.
CROSSES = [
    ("sex", "relationship"),
    ("occupation", "relationship"),
    ("occupation", "type_employer"),
]


def run_sgd(train_file, test_file, seed=0):
    import data
    import sgd

    model = sgd.submission(sgd.extract_features(data.load_csv(train_file)), seed=seed)
    points = sgd.extract_features(data.load_csv(test_file))
    return [sgd.predict(model, point) for point in points]


def load_frames(train_file, test_file):
    import pandas as pd

    train, test = pd.read_csv(train_file), pd.read_csv(test_file)
    labels = train.pop("income") == ">50K"
    test.pop("income")
    for frame in (train, test):  # exact amounts as categories, as in sgd.py
        frame["gain"], frame["loss"] = frame["capital_gain"], frame["capital_loss"]
    for column in train.columns.difference(NUMERIC_COLUMNS):
        train[column] = train[column].astype("category")
        categories = train[column].cat.categories
        test[column] = test[column].astype("category").cat.set_categories(categories)
    return train, labels, test


def run_scikit_learn(*files):
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import SGDClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

    encoder = make_column_transformer(
        (StandardScaler(), NUMERIC_COLUMNS),
        # Piecewise linear basis functions, like those of sgd.near
        (SplineTransformer(n_knots=7, degree=1), ["age", "hr_per_week"]),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    classifier = SGDClassifier(loss="log_loss", random_state=0)
    train, labels, test = load_frames(*files)
    for frame in (train, test):
        for a, b in CROSSES:
            frame[a + b] = frame[a].cat.codes.astype(int) * 100 + frame[b].cat.codes
    model = make_pipeline(encoder, classifier).fit(train, labels)
    return model.predict_proba(test)[:, 1]


def run_tuned_xgboost(*files):
    import xgboost as xgb

    hyperparameters = dict(
        objective="binary:logistic",
        max_depth=4,
        eta=0.05,
        colsample_bytree=0.5,
        max_bin=1024,
        min_child_weight=0,
    )
    train, labels, test = load_frames(*files)
    model = xgb.train(
        hyperparameters, xgb.DMatrix(train, labels, enable_categorical=True), 300
    )
    return model.predict(xgb.DMatrix(test, enable_categorical=True))


def run_lightgbm(*files):
    import lightgbm as lgb

    train, labels, test = load_frames(*files)
    model = lgb.train(dict(objective="binary", verbose=-1), lgb.Dataset(train, labels))
    return model.predict(test)


def run_vowpal_wabbit(train_file, test_file):
    """Train for one epoch, with every column but fnlwgt as a categorical feature."""
    import csv

    from vowpalwabbit import Workspace

    def read_examples(filename):
        with open(filename) as lines:
            for row in csv.DictReader(lines):
                label = "1 " if row.pop("income") == ">50K" else "-1 "
                del row["fnlwgt"]
                yield label, "| " + " ".join(map("=".join, row.items()))

    model = Workspace("--loss_function logistic --link logistic --quiet")
    for label, features in read_examples(train_file):
        model.learn(label + features)
    return [model.predict(features) for _, features in read_examples(test_file)]


JOBS = {
    "sgd.py": run_sgd,
    "XGBoost, tuned": run_tuned_xgboost,
    "LightGBM, defaults": run_lightgbm,
    "Vowpal Wabbit, defaults": run_vowpal_wabbit,
    "scikit-learn SGDClassifier, defaults": run_scikit_learn,
}

if __name__ == "__main__":
    job = JOBS[sys.argv[1]]
    if job is not run_scikit_learn:
        # XGBoost and LightGBM import sklearn if installed, which inflates their times.
        sys.modules["sklearn"] = None
    job(*sys.argv[2:])
