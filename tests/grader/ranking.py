"""Rank several files, for --compare."""

from __future__ import division, print_function

import math
import sys
from collections import namedtuple

import data

from .gradebook import write_gradebook
from .marking import collect_marks, submit_questions
from .scoring import Score
from .student import append_hint
from .tasks import score_runs, submit_task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from . import Record, Rows
    from .marking import Mark, Question
    from .pool import ProcessPool


# A file's Score in each run, and whether its extract_features reorders the rows
FileScores = namedtuple("FileScores", ["path", "scores", "is_reordered"])


def compare_files(pool, questions, paths, test_rows, gradebook_path):
    # type: (ProcessPool, list[Question], list[str], Rows | None, str | None) -> bool
    """Print the table, and write the gradebook. Return True if every file is ranked.

    After Ctrl-C, the table has the finished files, and no gradebook is written.
    """
    records = []
    try:
        for record in _collect_records(
            pool, questions, paths, test_rows, bool(gradebook_path)
        ):
            records.append(record)
    finally:  # after Ctrl-C too, for the files that have finished
        _show_progress("")
        _assign_ranks(records)
        _print_table(records)
    if gradebook_path:
        write_gradebook(gradebook_path, questions, records)
    return all("rank" in record for record in records)


def _collect_records(pool, questions, paths, test_rows, with_marks):
    # type: (ProcessPool, list[Question], list[str], Rows | None, bool) -> Iterator[Record]
    """Yield each file's Record, in order. The first one scored is the baseline."""
    if test_rows is None:
        runs = data.make_cross_validation_runs(data.load_adult_data())
    else:
        runs = data.make_holdout_runs(data.load_adult_data(), test_rows)
    jobs = []
    for path in paths:
        child = submit_task(
            pool, score_runs, path, test_rows, [tuple(run) for run in runs]
        )
        jobs.append(
            (path, child, submit_questions(pool, questions, path) if with_marks else {})
        )

    baseline = None
    for index, (path, child, question_children) in enumerate(jobs):
        _show_progress("%d of %d files done" % (index, len(paths)))
        values, error, hint = pool.wait(child)
        record = {"file": path, "error": append_hint(error, hint)}  # type: Record
        if not error:
            scores = FileScores(
                path,
                [Score(*score) for score, _ in values],
                any(is_reordered for _, is_reordered in values),
            )
            record.update(_summarize_scores(scores.scores))
            record.update(_compare_scores(scores, baseline, runs))
            baseline = baseline or scores
        if with_marks:
            _add_marks(record, list(collect_marks(pool, questions, question_children)))
        yield record


def _summarize_scores(scores):
    # type: (list[Score]) -> Record
    """Return a file's metrics, given its Score in each run."""
    losses = [score.losses for score in scores]
    correct_count = sum(score.correct_count for score in scores)
    return {
        "accuracy": correct_count / sum(map(len, losses)),
        "accuracy_std": _compute_std([score.accuracy for score in scores]),
        "log_loss": data.compute_pooled_mean(losses),
    }


def _compute_std(values):
    # type: (list[float]) -> float
    """Return the population standard deviation, as scikit-learn's cv_results_ does."""
    mean = sum(values) / len(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / len(values))


def _compare_scores(file, baseline, runs):
    # type: (FileScores, FileScores | None, list[data.Run]) -> Record
    """Return a file's paired test against baseline, which is None for the first."""
    if baseline is None:
        return {"verdict": "baseline"}
    losses = [score.losses for score in file.scores]
    baseline_losses = [score.losses for score in baseline.scores]
    difference, margin, verdict = data.compare_losses(losses, baseline_losses, runs)
    record = {"difference": difference, "noise": margin, "verdict": verdict}
    # Pairing different rows leaves the difference as it is, but widens the margin.
    reordered_paths = [other.path for other in (file, baseline) if other.is_reordered]
    if reordered_paths and verdict not in ("better", "worse"):
        record["verdict"] = "inconclusive"
        record["note"] = (
            "inconclusive, since extract_features in %s reorders the rows, so their "
            "losses cannot be paired" % " and ".join(reordered_paths)
        )
    return record


def _add_marks(record, marks):
    # type: (Record, list[Mark]) -> None
    """Add the marks to a record, and the first failure's message if it has no error."""
    record["total"] = sum(mark.earned for mark in marks)
    for mark in marks:
        record[mark.question.test_name] = mark.earned
        if mark.message and not record["error"]:
            record["error"] = "%s: %s" % (mark.question.title, mark.message)


def _assign_ranks(records):
    # type: (list[Record]) -> None
    """Rank the scored files by accuracy, then by log loss. Ties get the same rank."""
    scored = [record for record in records if "accuracy" in record]
    keys = [(-record["accuracy"], record["log_loss"]) for record in scored]
    for record, key in zip(scored, keys):
        record["rank"] = 1 + sum(other_key < key for other_key in keys)


def _show_progress(text):
    # type: (str) -> None
    """Overwrite the current line of stderr, if it is a terminal."""
    if sys.stderr.isatty():
        sys.stderr.write("\r%-30s\r" % text)
        sys.stderr.flush()


def _print_table(records):
    # type: (list[Record]) -> None
    """Print a line for each file."""
    width = max([0] + [len(record["file"]) for record in records])
    print(" " * width + "  accuracy  log loss  difference   noise  verdict        rank")
    for record in records:
        line = "failed: " + record["error"]
        if "rank" in record:
            line = "%(accuracy)8.4f  %(log_loss)8.4f" % record
            if "difference" in record:
                line += "  %(difference)+10.4f  %(noise).4f" % record
            line = "%-38s  %-13s  %4d" % (line, record["verdict"], record["rank"])
        print(record["file"].ljust(width) + "  " + line)
    for record in records:
        if "note" in record:
            print("%(file)s: %(note)s" % record)
