"""Compare features and hyperparameters by cross-validation; explain a prediction."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any, Dict, Iterable, Mapping, NamedTuple

import data
import sgd
from examples.progress import show_progress

if TYPE_CHECKING:
    from sgd import Point, Row, Rule, Vector

    Trial = Mapping[str, Any]

BASELINE = "submission"


class Outcome(NamedTuple):
    """One trial's cross-validation metrics, and its paired test with the baseline."""

    accuracy: float
    log_loss: float
    difference: float  # its log loss minus the baseline's, so below 0 is better
    noise: float  # the 95% margin of error of difference
    verdict: str  # "better", "worse", "no difference" or "inconclusive"
    always_zero: list[str]  # the names of added features that are 0 in every row


class Comparison(Dict[Any, Outcome]):
    """A dict from trial name to Outcome, the baseline first. Its repr is a table."""

    def __repr__(self) -> str:
        width = max(len(str(name)) for name in self)
        lines = [f"{'':{width}}  accuracy  log loss  difference   noise  verdict"]
        for name, outcome in self.items():
            line = f"{name!s:{width}}  {outcome.accuracy:8.4f}  {outcome.log_loss:8.4f}"
            if name != BASELINE:
                line += f"  {outcome.difference:+10.4f}  {outcome.noise:.4f}"
                line += f"  {outcome.verdict}"
            if outcome.always_zero:
                line += f" (zero for every row: {'; '.join(outcome.always_zero)})"
            lines.append(line)
        return "\n".join(lines)


def compare(rows: Iterable[Row], trials: Mapping[Any, Trial]) -> Comparison:
    """Compare each trial with the baseline by five-fold cross-validation.

        compare(rows, {"mine": dict(features=mine), "slow": dict(rate=0.01)})

    rows: labelled rows, as from data.load_adult_data(). They are not modified.
    trials: a dict from name to trial. A trial is a dict of overrides for the baseline,
        sgd.submission. Its keys are "features" (a list of rules), or parameters of
        sgd.train other than data. To compare files, run python test.py --compare.

    Returns a Comparison, in which the baseline is named "submission". The verdict is
    based on log loss, which has a lower variance than accuracy. data.compare_losses
    defines the paired test, whose margin of error is reported as `noise`. Progress is
    written to stderr if that is a terminal or a notebook.

    Raises ValueError if a row or a trial is invalid, or a trial is named "submission".
    """
    if not isinstance(trials, Mapping):
        raise ValueError(f"trials must be a dict of named trials; got {trials!r:.60}")
    if BASELINE in trials:
        raise ValueError(f"trials must not use the baseline's name; got {BASELINE!r}")
    rows = list(rows)
    # Only the labels are needed, so pass no rules.
    labelled_points = sgd.extract_features(rows, features=[])
    if any(map(data.is_point, rows)):
        raise ValueError(
            "rows must be raw rows, as from data.load_adult_data(); got points. "
            "compare calls extract_features itself"
        )
    sgd.check_labels(labelled_points)
    runs = data.make_cross_validation_runs(rows)
    # Validate every trial first, since training may take minutes.
    validated_trials = {
        name: _validate_trial(name, trial, rows) for name, trial in trials.items()
    }
    result, losses = Comparison(), {}
    for name, trial in {BASELINE: {}, **validated_trials}.items():
        try:
            scores = _cross_validate(name, trial, rows, runs)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        losses[name] = scores.losses
        paired_test = data.compare_losses(scores.losses, losses[BASELINE], runs)
        result[name] = Outcome(
            accuracy=scores.accuracy,
            log_loss=data.compute_pooled_mean(scores.losses),
            difference=paired_test.difference,
            noise=paired_test.margin,
            verdict=paired_test.verdict,
            always_zero=scores.always_zero,
        )
    return result


def _validate_trial(name: object, trial: Trial, rows: list[Row]) -> Trial:
    """Return the trial with its rules as a list. Raise ValueError if it is invalid."""
    _, *hyperparameters = inspect.signature(sgd.train).parameters  # all but data
    allowed_keys = ["features", *hyperparameters]
    if not isinstance(trial, Mapping):
        raise ValueError(
            f"{name}: a trial must be a dict, such as dict(features=rules); got "
            f"{trial!r:.60}. To compare files, run python test.py --compare"
        )
    invalid_keys = [key for key in trial if key not in allowed_keys]
    if invalid_keys:
        raise ValueError(
            f"{name}: a trial's keys must be among {', '.join(allowed_keys)}; got "
            f"{invalid_keys[0]!r}. To compare files, run python test.py --compare"
        )
    if trial.get("features") is None:
        return trial
    try:
        rules = sgd.to_rule_list(trial["features"])
        if len(trial) == 1 and _matches_default_rules(rules, rows):
            raise ValueError(
                "features must differ from sgd.FEATURES, which the baseline uses too; "
                "got equivalent rules. If you modified sgd.FEATURES, restart Python "
                "and write mine = sgd.FEATURES + [rule]"
            )
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error
    return {**trial, "features": rules}


def _matches_default_rules(rules: list[Rule], rows: list[Row]) -> bool:
    """Return True if rules gives the same features for rows as sgd.FEATURES does."""
    if sgd.feature_names(rules) != sgd.feature_names():
        return False
    return sgd.extract_features(rows, rules) == sgd.extract_features(rows)


class _TrialScores(NamedTuple):
    """The result of cross-validating one trial."""

    accuracy: float
    losses: list[list[float]]  # for each run, the log loss of each validation row
    always_zero: list[str]


def _cross_validate(
    name: Any, trial: Trial, rows: list[Row], runs: list[data.Run]
) -> _TrialScores:
    """Train and evaluate one trial on each run's split of rows."""
    settings = dict(trial)
    features = settings.pop("features", None)
    points = sgd.extract_features(rows, features)
    losses, correct_count = [], 0.0
    for fold_number, run in enumerate(runs, 1):
        show_progress(f"{name}: fold {fold_number} of {len(runs)}")
        model = sgd.submission([points[i] for i in run.train_indices], **settings)
        validation = [points[i] for i in run.test_indices]
        predictions = [sgd.predict(model, point) for point in validation]
        losses.append(
            [sgd.log_loss([point], [p]) for point, p in zip(validation, predictions)]
        )
        correct_count += sgd.accuracy(validation, predictions) * len(validation)
    show_progress("")
    accuracy = correct_count / len(points)
    return _TrialScores(accuracy, losses, _find_zero_features(points, features))


def _find_zero_features(points: list[Point], features: list[Rule] | None) -> list[str]:
    """Return the names of the features, other than FEATURES', that are always 0."""
    default_names = set(sgd.feature_names())
    return [
        name
        for i, name in enumerate(sgd.feature_names(features))
        if name not in default_names
        and not any(point["features"][i] for point in points)
    ]


class Explanation(NamedTuple):
    """One row's log-odds as a sum of contributions. Its repr is a table."""

    parts: dict[str, float]  # the contributions by description, the intercept's first
    rest: float  # the sum of the contributions that are not in parts
    log_odds: float  # sum(parts.values()) + rest
    probability: float  # logistic(log_odds), as from sgd.predict

    def __repr__(self) -> str:
        lines = [
            f"{contribution:+6.2f}  {description}"
            for description, contribution in self.parts.items()
        ]
        lines.append(f"{self.rest:+6.2f}  the rest")
        lines.append(
            f"{self.log_odds:+6.2f}  log-odds in all, "
            f"so P(income > 50K) = {self.probability:.3f}"
        )
        return "\n".join(lines)


def explain(
    model: Vector, row: Row, features: Iterable[Rule] | None = None, top: int | None = 6
) -> Explanation:
    """Return an Explanation: the largest contributions to one row's log-odds.

    model: the weights, one for each feature.
    row: the row to predict. It needs no income, and is not modified.
    features: the list of rules that model was trained with, sgd.FEATURES by default.
    top: the maximum number of contributions to list after the intercept's, by
        descending magnitude. The default is 6, and None lists every non-zero one.

    A contribution is the sum of weight * value over all features that read the same
    columns. Its key describes the row's cells in those columns, as in "age is 25".
    Features are correlated, so a contribution is not a causal effect.

    Raises ValueError if row or features is invalid, or model does not have one weight
    for each feature.
    """
    features = sgd.to_rule_list(features)
    (point,) = sgd.extract_features([row], features)
    weights = sgd.named_weights(model, features)
    values = dict(zip(sgd.feature_names(features), point["features"]))
    contributions: dict[str, float] = {}
    for rule in features:
        columns = sorted(set(rule.columns))
        description = " and ".join(_describe_cell(row, column) for column in columns)
        contribution = sum(weights[name] * values[name] for name in rule.names)
        contributions[description] = contributions.get(description, 0.0) + contribution
    ranked = sorted(contributions.items(), key=lambda item: abs(item[1]), reverse=True)
    largest = ranked[:top]
    parts = {"intercept": weights["constant"]}
    for description, contribution in largest:
        if contribution != 0:
            parts[description] = contribution
    rest = sum(contribution for _, contribution in ranked[len(largest) :])
    log_odds = sgd.dot(model, point["features"])
    return Explanation(parts, rest, log_odds, sgd.predict(model, point))


def _describe_cell(row: Row, column: str) -> str:
    """Return a description of the row's cell in a column, such as "age is 25"."""
    if column == "education_num" and sgd.normalize_cell(row.get("education")) != "?":
        column = "education"  # the equivalent category; education_num may be missing
    cell = row.get(column)
    is_missing = sgd.normalize_cell(cell) == "?"
    return f"{column} is {'unknown' if is_missing else str(cell).strip()}"
