"""Time each public function, against a naive loop if any. Also runs on 2.7."""

from __future__ import division, print_function

import math
import random
import tempfile
import timeit

from jobs import ADULT_PATH

import data
import sgd


class NaiveSGD(object):
    """Naive implementations of the assignment's functions, as a baseline."""

    @staticmethod
    def dot(x, y):
        total = 0.0
        for i in range(len(x)):
            total += x[i] * y[i]
        return total

    @staticmethod
    def predict(model, point):
        return 1 / (1 + math.exp(-NaiveSGD.dot(model, point["features"])))

    @staticmethod
    def update(model, point, delta, rate, lam):
        x = point["features"]
        for i in range(len(model)):
            model[i] += rate * (delta * x[i] - lam * model[i])

    @staticmethod
    def train(points, epochs, rate, lam):
        model = [0.0] * len(points[0]["features"])
        for _ in range(epochs * len(points)):
            point = points[int(random.random() * len(points))]
            delta = point["label"] - NaiveSGD.predict(model, point)
            NaiveSGD.update(model, point, delta, rate, lam)
        return model


def time_call(function, *args):
    """Return the seconds per call of function(*args), as the best of 5 repeats."""

    def call_function():
        function(*args)

    call_count = int(0.02 / max(timeit.timeit(call_function, number=1), 1e-6)) + 1
    setup = "import gc; gc.enable()"
    times = timeit.repeat(call_function, setup, number=call_count, repeat=5)
    return min(times) / call_count


def make_dense_points(feature_count):
    return [
        {
            "features": [random.gauss(0, 1) for _ in range(feature_count)],
            "label": i % 2 == 0,
        }
        for i in range(2000)
    ]


def print_time_ratios(census_points):
    print("| Our time / the loop's | dot | predict | update | train | train, lam 0 |")
    print("|---|---|---|---|---|---|")
    inputs = [("census points", census_points)]
    inputs += [
        ("dense, %d features" % k, make_dense_points(k)) for k in (5, 30, 300, 2000)
    ]
    for title, points in inputs:
        model = [0.01] * len(points[0]["features"])
        calls = [
            ("dot", model, points[0]["features"]),
            ("predict", model, points[0]),
            ("update", model, points[0], 0.1, 1e-6, 1e-4),
            ("train", points, 1, 1e-3, 1e-4),
            ("train", points, 1, 1e-3, 0),
        ]
        ratios = [
            time_call(getattr(sgd, call[0]), *call[1:])
            / time_call(getattr(NaiveSGD, call[0]), *call[1:])
            for call in calls
        ]
        print("| %s | %.2f | %.2f | %.2f | %.2f | %.2f |" % tuple([title] + ratios))


def time_functions(row_count):
    """Return (name, milliseconds) for each function, on the first row_count rows."""
    with open(ADULT_PATH) as lines, tempfile.NamedTemporaryFile("w") as file:
        file.writelines(list(lines)[: row_count + 1])
        file.flush()
        times = [(data.load_csv, time_call(data.load_csv, file.name))]
        rows = data.load_csv(file.name)
    points = sgd.extract_features(rows)
    for call in [
        (data.split, rows),
        (data.folds, rows),
        (sgd.extract_features, rows),
        (sgd.submission, points),
        (sgd.accuracy, points, [0.3] * row_count),
        (sgd.log_loss, points, [0.3] * row_count),
    ]:
        times.append((call[0], time_call(*call)))
    return [(function.__name__, 1000 * seconds) for function, seconds in times]


def main():
    random.seed(0)
    print_time_ratios(sgd.extract_features(data.load_adult_valid_data()))
    print("\n| Milliseconds | 100 rows | 30,162 rows |\n|---|---|---|")
    small_times, large_times = time_functions(100), time_functions(30162)
    for (name, small_time), (_, large_time) in zip(small_times, large_times):
        print("| %s | %.2f | %.0f |" % (name, small_time, large_time))


if __name__ == "__main__":
    main()
