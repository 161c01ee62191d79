"""Print the validation log loss of submission and a reference, on other data sets.

The reference is scikit-learn's cross-validated logistic regression on standardized
features. The base rate predicts the training set's positive fraction for every point.
Each value is the mean of three seeds. Usage: python tables.py [FIRST_SEED]
"""

import sys
import warnings
from functools import partial

import jobs  # noqa: F401 (adds the checkout to sys.path)
import numpy as np
from scipy.special import expit
from sklearn import datasets
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sgd

SEED_COUNT = 3
VALIDATION_SIZE = 4000  # rows, in a synthetic data set


def split_bundled(load_dataset, is_positive, rng):
    """Return (train X, validation X, train y, validation y) for a bundled data set."""
    features, target = load_dataset(return_X_y=True)
    labels = is_positive(target)
    seed = int(rng.integers(2**31))
    return train_test_split(
        features, labels, test_size=0.3, stratify=labels, random_state=seed
    )


def split_synthetic(distribution, shape, rng, true_intercept=0.0, signal=np.asarray):
    """Return the same for labels from a linear model of signal(X), standardized."""
    train_size, feature_count = shape
    size = (train_size + VALIDATION_SIZE, feature_count)
    features = DISTRIBUTIONS[distribution](rng, size).astype(float)
    standardized = StandardScaler().fit_transform(signal(features))
    scores = standardized @ rng.normal(size=feature_count)
    labels = rng.random(len(scores)) < expit(true_intercept + 2 * scores / scores.std())
    return train_test_split(features, labels, train_size=train_size, shuffle=False)


def sample_ages_with_outlier(rng, size):
    ages = rng.integers(17, 80, size)
    ages[0] = 99999
    return ages


def sample_sparse_amounts(rng, size):
    return rng.gamma(2, 1000, size) * (rng.random(size) < 0.1)


def sample_correlated(rng, size):
    return rng.normal(size=(size[0], 1)) + 0.3 * rng.normal(size=size)


DISTRIBUTIONS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "uniform": lambda rng, size: rng.random(size),
    "offset": lambda rng, size: rng.normal(100, 5, size),
    "timestamps": lambda rng, size: rng.normal(1.7e9, 1e6, size),
    "mixed scales": lambda rng, size: rng.gamma(4, np.logspace(-5, 5, size[1]), size),
    "correlated": sample_correlated,
    "binary": lambda rng, size: rng.random(size) < 0.6,
    "sparse binary": lambda rng, size: rng.random(size) < 0.02,
    "sparse counts": lambda rng, size: rng.poisson(0.1, size),
    "sparse amounts": sample_sparse_amounts,
    "lognormal": lambda rng, size: rng.lognormal(0, 2, size),
    "Student's t": lambda rng, size: rng.standard_t(2, size),
    "Pareto": lambda rng, size: rng.pareto(1.5, size),
    "outlier": sample_ages_with_outlier,
}
BUNDLED = {
    "breast cancer": (datasets.load_breast_cancer, lambda y: y == 1),
    "wine, class 1": (datasets.load_wine, lambda y: y == 1),
    "iris, versicolor": (datasets.load_iris, lambda y: y == 1),
    "iris, virginica": (datasets.load_iris, lambda y: y == 2),
    "digits, odd": (datasets.load_digits, lambda y: y % 2 == 1),
    "digits, 8": (datasets.load_digits, lambda y: y == 8),
    "diabetes, above 140": (datasets.load_diabetes, lambda y: y > 140),
}
# (distribution, (training points, features), further arguments of split_synthetic)
SYNTHETIC = [
    ("uniform", (1000, 500), {}),
    ("normal", (300, 300), {}),
    ("binary", (1000, 200), {}),
    ("correlated", (1000, 100), {}),
    ("sparse binary", (3000, 300), {}),
    ("sparse counts", (2000, 100), {}),
    ("sparse amounts", (2000, 20), {}),
    ("lognormal", (2000, 1), {}),
    ("lognormal", (2000, 10), {"signal": np.log}),
    ("Student's t", (2000, 10), {}),
    ("Pareto", (2000, 5), {}),
    ("outlier", (2000, 1), {"signal": partial(np.minimum, 80)}),
    ("offset", (500, 50), {}),
    ("timestamps", (2000, 3), {}),
    ("mixed scales", (2000, 11), {}),
    ("normal", (20000, 5), {"true_intercept": -7}),
    ("binary", (5000, 10), {"true_intercept": 5}),
    ("offset", (4000, 150), {"true_intercept": -6}),
    ("normal", (30, 3), {}),
    ("offset", (60, 10), {}),
]
WITHOUT_INTERCEPT = [
    ("normal", (2000, 20), {}),
    ("Student's t", (1000, 5), {}),
    ("sparse binary", (3000, 100), {}),
    ("uniform", (1000, 50), {}),
]


def generate_datasets():
    """Yield (name, function from a random generator to a split, has_intercept)."""
    for name, arguments in BUNDLED.items():
        yield name, partial(split_bundled, *arguments), True
    for specifications, has_intercept in [
        (SYNTHETIC, True),
        (WITHOUT_INTERCEPT, False),
    ]:
        for distribution, shape, options in specifications:
            name = f"{distribution}, {shape[0]} x {shape[1]}"
            name += ", imbalanced" if "true_intercept" in options else ""
            name += "" if has_intercept else ", no intercept"
            make_split = partial(split_synthetic, distribution, shape, **options)
            yield name, make_split, has_intercept


def make_points(features, labels, has_intercept):
    intercept = [1.0] if has_intercept else []
    pairs = zip(features.tolist(), labels.tolist())
    return [{"features": intercept + x, "label": label} for x, label in pairs]


def compute_losses(split, has_intercept):
    """Return the validation log loss of submission, the reference and the base rate."""
    train_x, valid_x, train_y, valid_y = split
    model = sgd.submission(make_points(train_x, train_y, has_intercept))
    points = make_points(valid_x, valid_y, has_intercept)
    reference = make_pipeline(
        StandardScaler(with_mean=has_intercept),
        LogisticRegressionCV(scoring="neg_log_loss", fit_intercept=has_intercept),
    ).fit(train_x, train_y)
    predictions = [
        [sgd.predict(model, point) for point in points],
        reference.predict_proba(valid_x)[:, 1],
        [train_y.mean()] * len(valid_y),
    ]
    return [log_loss(valid_y, probabilities) for probabilities in predictions]


def main(first_seed=0):
    warnings.simplefilter("ignore")  # the reference's weakest penalties do not converge
    seeds = range(first_seed, first_seed + SEED_COUNT)
    print("| Data set | submission | Reference | Base rate |\n|---|---|---|---|")
    differences = []
    for name, make_split, has_intercept in generate_datasets():
        splits = [make_split(np.random.default_rng(seed)) for seed in seeds]
        losses = np.mean([compute_losses(s, has_intercept) for s in splits], axis=0)
        print(f"| {name} |", *[f"{loss:.3f} |" for loss in losses], flush=True)
        differences.append(losses[0] - losses[1])
    close_count = sum(difference <= 0.05 for difference in differences)
    print(f"\nWithin 0.05 of the reference: {close_count} of {len(differences)}")
    print(f"Largest difference: {max(differences):.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
