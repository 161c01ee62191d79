"""Print the README's table of metrics and run times, then sgd.py's scaling (Linux).

Metrics are pooled over the five folds that test.py --compare and experiments.compare
use. sgd.py's features and hyperparameters were chosen on these rows, so its metrics are
slightly optimistic. Every other library gets the exact capital gains and losses as
categories, and scikit-learn also gets splines and feature crosses. Time is the median
of 15 new processes that import, train on 30,162 rows and predict 15,060. Imports take
much of the other libraries' time. See also functions.py.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from jobs import ADULT_PATH, JOBS, run_sgd

import data

HEADER, *DATA_LINES = Path(ADULT_PATH).read_text().splitlines(keepends=True)
SEED_COUNT = 10


def write_split(directory, train_lines, test_lines):
    files = [Path(directory, "train"), Path(directory, "test")]
    for file, lines in zip(files, [train_lines, test_lines]):
        with file.open("w") as stream:
            stream.writelines([HEADER] + lines)
    return files


def measure_job(name, files):
    """Return the seconds and peak MB of one job in a new process."""
    script = Path(__file__).with_name("jobs.py")
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, script, name, *files])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed: install its library with pip install '.[benchmarks]'")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure_jobs(directory, names, size_factor, repeat_count):
    """Return each job's median seconds and MB, with rows repeated size_factor times."""
    files = write_split(
        directory, DATA_LINES * size_factor, DATA_LINES[:15060] * size_factor
    )
    runs = [[measure_job(name, files) for name in names] for _ in range(repeat_count)]
    return [[median(values) for values in zip(*job_runs)] for job_runs in zip(*runs)]


def compute_metrics(directory, job):
    """Return the accuracy, log loss and AUC pooled over data.py's five folds."""
    import numpy as np  # imported late: a child's peak memory includes its parent's
    from sklearn.metrics import log_loss, roc_auc_score

    labels, predictions = [], []
    for run in data.make_cross_validation_runs(data.load_adult_data()):
        train, test = [[DATA_LINES[i] for i in indices] for indices in run]
        labels.extend(">50K" in line for line in test)
        predictions.extend(map(float, job(*write_split(directory, train, test))))
    accuracy = np.mean((np.array(predictions) >= 0.5) == labels)
    auc = roc_auc_score(labels, predictions)
    return np.array([accuracy, log_loss(labels, predictions), auc])


def main(directory):
    measurements = measure_jobs(directory, JOBS, 1, 15)
    (scaled_measurement,) = measure_jobs(directory, ["sgd.py"], 10, 3)
    runs = []
    for seed in range(SEED_COUNT):
        runs.append(compute_metrics(directory, partial(run_sgd, seed=seed)))
    means = sum(runs) / SEED_COUNT
    print("| | Accuracy | Log loss | AUC | Seconds | Our time / theirs | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    for (name, job), (seconds, peak_mb) in zip(JOBS.items(), measurements):
        metrics = compute_metrics(directory, job)
        cells = [f"{x:.4f}" for x in metrics]
        cells += [
            f"{seconds:.2f}",
            f"{measurements[0][0] / seconds:.2f}",
            f"{peak_mb:.0f}",
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    variances = sum((run - means) ** 2 for run in runs) / (SEED_COUNT - 1)
    standard_deviations = (variances**0.5).round(4)
    print(f"\nOur standard deviations over {SEED_COUNT} seeds: {standard_deviations}.")
    ratios = [
        large / small for large, small in zip(scaled_measurement, measurements[0])
    ]
    print("Ten times the rows: {:.1f} times the time, {:.1f} the MB.".format(*ratios))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(directory)
