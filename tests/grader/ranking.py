"""Rank several files, for --compare."""

from __future__ import division, print_function

import sys

import data

from .child import score_runs
from .gradebook import write_gradebook
from .marking import collect_marks, submit_questions
from .scoring import Score
from .student import append_hint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from . import Record, Rows
    from .marking import Mark, Question
    from .pool import ProcessPool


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
        child = pool.submit(score_runs, path, test_rows, [tuple(run) for run in runs])
        jobs.append(
            (path, child, submit_questions(pool, questions, path) if with_marks else {})
        )

    baseline = None
    for index, (path, child, question_children) in enumerate(jobs):
        _show_progress("%d of %d files done" % (index, len(paths)))
        values, error, hint = pool.wait(child)
        record = {"file": path, "error": append_hint(error, hint)}  # type: Record
        if not error:
            scores = [Score(*value) for value in values]
            record.update(_summarize_scores(scores, baseline, runs))
            baseline = baseline or scores
        if with_marks:
            _add_marks(record, list(collect_marks(pool, questions, question_children)))
        yield record


def _summarize_scores(scores, baseline, runs):
    # type: (list[Score], list[Score] | None, list[data.Run]) -> Record
    """Return a file's metrics over all runs, and its paired test against baseline."""
    losses = [score.losses for score in scores]
    correct_count = sum(score.correct_count for score in scores)
    summary = {
        "accuracy": correct_count / sum(map(len, losses)),
        "log_loss": data.compute_pooled_mean(losses),
        "verdict": "baseline",
    }  # type: Record
    if baseline is not None:
        result = data.compare_losses(losses, [score.losses for score in baseline], runs)
        summary.update(
            difference=result.difference, noise=result.margin, verdict=result.verdict
        )
    return summary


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
