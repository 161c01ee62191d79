"""Grade an sgd.py on the course's seven questions, or rank several of them.

These checks are stricter than the course's own. Their code is in tests/grader.

Student code runs in child processes, and its stdout and files are discarded. Pass a
unittest argument, such as -v or SGDTest.test_dot, to run it in this process instead:
both are kept, a debugger works, and there is no timeout or restriction on imports.
"""

from __future__ import division, print_function

import os
import sys
import types
import unittest

import data

TYPE_CHECKING = False
if TYPE_CHECKING:  # mypy reads this branch, and Python runs the other
    from typing import Any

    from tests.grader import (
        cli,
        feature_checks,
        scoring,
        student,
        submission_checks,
        training_checks,
    )
    from tests.grader.marking import Question
else:
    # Import tests/ as `_tests`, since a notebook may have its own `tests` or `grader`.
    _directory = os.path.dirname(os.path.realpath(__file__))
    sys.modules["_tests"] = types.ModuleType("_tests")
    sys.modules["_tests"].__path__ = [os.path.join(_directory, "tests")]
    from _tests.grader import (
        cli,
        feature_checks,
        scoring,
        student,
        submission_checks,
        training_checks,
    )
    from _tests.grader.marking import Question

PREDICTION_TITLES = ["logistic", "dot", "predict"]
# Question(title, marks, name of its SGDTest method, titles of its prerequisites)
QUESTIONS = [
    Question("logistic", 10, "test_logistic", []),
    Question("dot", 5, "test_dot", []),
    Question("predict", 5, "test_predict", ["logistic", "dot"]),
    Question("accuracy", 10, "test_accuracy", []),
    Question("update, train", 20, "test_train", PREDICTION_TITLES),
    Question("extract_features", 20, "test_extract_features", []),
    Question(
        "submission", 30, "test_submission", PREDICTION_TITLES + ["update, train"]
    ),
]


class SGDTest(unittest.TestCase):
    """One test for each question. self.sgd is the student's module.

    A point is {"features": [numbers], "label": bool}, and a model is a list of weights.
    """

    sgd_path = cli.find_default_sgd()
    metrics = ""  # the submission's accuracy and log loss, for the end of the report

    def setUp(self):
        # type: () -> None
        self.sgd = self.import_sgd()

    def import_sgd(self, seed=0):
        # type: (int) -> Any
        """Import the student's file. A child process imports a private copy instead."""
        # The module is not named "sgd", which a notebook may have imported.
        return student.import_student(self.sgd_path, "student_sgd", seed)

    def test_logistic(self):
        # type: () -> None
        for x, expected in [(1, 0.7310585786), (2, 0.8807970780), (-1, 0.2689414214)]:
            student.assert_close("logistic(%d)" % x, expected, self.sgd.logistic(x))

    def test_dot(self):
        # type: () -> None
        x, y = [1.1, 2, 3.5], [-1, 0.1, 0.08]
        student.assert_close("dot(%s, %s)" % (x, y), -0.62, self.sgd.dot(x, y))

    def test_predict(self):
        # type: () -> None
        model, features = [1, 2, 1, 0, 1], [0.4, 1, 3, 0.01, 0.1]
        call = "predict with the model %s and the features %s" % (model, features)
        point = {"features": features, "label": True}
        student.assert_close(call, 0.995929862284, self.sgd.predict(model, point))

    def test_accuracy(self):
        # type: () -> None
        points = scoring.make_starter_points(data.load_adult_data())
        actual = self.sgd.accuracy(points, [0] * len(points))
        student.assert_close(
            "accuracy on adult.data, with every prediction 0", 0.751077514754, actual
        )

        for labels, predictions, expected in [
            ([True, True, False, False], [0.6, 0.9, 0.4, 0.7], 0.75),
            ([True, False], [0.51, 0.49], 1.0),  # the threshold is 0.5
        ]:
            call = "accuracy of the predictions %s for the labels %s" % (
                predictions,
                labels,
            )
            points = [{"features": [1], "label": label} for label in labels]
            student.assert_close(call, expected, self.sgd.accuracy(points, predictions))

    def test_train(self):
        # type: () -> None
        training_checks.check_sampling(self.sgd)
        training_checks.check_direction(self.sgd)
        training_checks.check_convergence(self.sgd, positive_fraction=0.8)
        training_checks.check_convergence(self.sgd, positive_fraction=0.3)
        training_checks.check_penalty(self.sgd, label=True)
        training_checks.check_penalty(self.sgd, label=False)

    def test_extract_features(self):
        # type: () -> None
        # The reference model is the grader's own logistic regression. Its log loss must
        # be 0.003 lower on the student's features than on the starter code's four.
        # Random variation is about 0.001.
        rows = data.load_adult_data()
        train_rows, valid_rows = rows[::5], rows[1::10]
        max_loss = (
            scoring.score_starter_features(train_rows, valid_rows).log_loss - 0.003
        )
        train, valid = feature_checks.extract_checked_points(
            self.sgd, train_rows, valid_rows
        )
        loss = scoring.score_features(train, valid).log_loss
        if not loss <= max_loss:
            raise student.CheckFailure(
                "the reference model's log loss on your features must be at most "
                "%.4f; got %.4f" % (max_loss, loss),
                feature_checks.diagnose_features(train),
            )

    def test_submission(self):
        # type: () -> None
        # Validation accuracy must be 0.01 above the reference model's on the starter
        # code's features, which is more than random variation gives.
        train_rows = data.load_adult_train_data()
        valid_rows = data.load_adult_valid_data()
        starter_score = scoring.score_starter_features(train_rows[::3], valid_rows)
        min_accuracy = starter_score.accuracy + 0.01
        scores = submission_checks.score_run(self.sgd, train_rows, valid_rows)
        note = ""
        if submission_checks.misses_threshold(scores.valid.accuracy, min_accuracy):
            # The seed may be the cause, so use the median of up to five more runs.
            scores, run_count = submission_checks.score_median_run(
                self.import_sgd, train_rows, valid_rows, min_accuracy
            )
            note = " (median of %d runs)" % run_count
        self.metrics = (
            "Training Accuracy: %.4f\n" % scores.train.accuracy
            + "Validation Accuracy: %.4f%s\n" % (scores.valid.accuracy, note)
            + "Validation Log Loss: %.4f\n" % scores.valid.log_loss
        )
        if note:
            self.metrics += "All three figures are from that median run.\n"
        print(self.metrics)
        if submission_checks.misses_threshold(scores.valid.accuracy, min_accuracy):
            raise student.CheckFailure(
                "validation accuracy must be at least %.4f; got %.4f%s"
                % (min_accuracy, scores.valid.accuracy, note),
                submission_checks.diagnose_submission(
                    self.import_sgd(), train_rows, valid_rows, min_accuracy
                ),
            )


if __name__ == "__main__":
    cli.main(QUESTIONS, SGDTest, __doc__)
