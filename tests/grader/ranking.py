"""Rank several files, for --compare.

Each file is trained and scored on the same five splits of the rows, called runs. It
gets a Record, a dict with these keys:

    file, marks    its path, and a Mark for each question that was run
    run_error      why its five training runs failed, or ""

If those runs succeeded, it also has:

    accuracy, accuracy_std, log_loss
    rank           by accuracy, and then by log loss
    verdict        "baseline", or the result of data.compare_losses on the log loss
    difference     its log loss minus the baseline's (not for the baseline)
    noise          the 95% margin of error of difference
    note           only if reordered rows made the verdict "inconclusive"
"""

from __future__ import division, print_function

import math
import sys
from collections import namedtuple

import data

from .gradebook import write_gradebook, write_partial_gradebook
from .marking import collect_marks, submit_questions
from .scoring import Score
from .student import append_hint
from .tasks import score_comparison_runs, submit_task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import Record, Rows
    from .marking import Question
    from .pool import ProcessPool


# A file's queued tasks: the Child for its five runs, and {title: Child} for questions
Job = namedtuple("Job", ["path", "runs_child", "question_children"])
# A file's Score in each run, and whether its extract_features reorders the rows
FileScores = namedtuple("FileScores", ["path", "scores", "is_reordered"])


def compare_files(pool, questions, paths, test_rows, gradebook_path):
    # type: (ProcessPool, list[Question], list[str], Rows | None, str | None) -> bool
    """Print the table, and write the gradebook. Return True if every file is ranked.

    test_rows is None for cross-validation. gradebook_path is None for no gradebook, and
    the questions are then not run. After Ctrl-C or an error, the table and a partial
    gradebook have the files that had finished.
    """
    comparison = _Comparison(pool, questions if gradebook_path else [], test_rows)
    jobs = [comparison.submit_file(path) for path in paths]
    records = []  # type: list[Record]
    try:
        for job in jobs:
            _show_progress("%d of %d files done" % (len(records), len(jobs)))
            records.append(comparison.collect_record(job))
        _assign_ranks(records)
        if gradebook_path:
            write_gradebook(gradebook_path, questions, records)
    except BaseException:
        # Jobs run in parallel, so collect any later ones that have ended. Skip the
        # interrupted job, since pool.wait may have consumed some of its Results.
        later_jobs = jobs[len(records) + 1 :]
        records += [comparison.collect_record(j) for j in later_jobs if _has_ended(j)]
        _assign_ranks(records)
        if gradebook_path and records:
            write_partial_gradebook(gradebook_path, questions, records)
        raise
    finally:  # last, so that a closed stdout cannot lose the gradebook
        _show_progress("")
        _print_table(records)
    return all("rank" in record for record in records)


class _Comparison(object):
    """Scores files on the same five runs. The first one scored is the baseline."""

    def __init__(self, pool, questions, test_rows):
        # type: (ProcessPool, list[Question], Rows | None) -> None
        self.pool, self.questions, self.test_rows = pool, questions, test_rows
        self.baseline = None  # type: FileScores | None
        if test_rows is None:
            self.runs = data.make_cross_validation_runs(data.load_adult_data())
        else:
            self.runs = data.make_holdout_runs(data.load_adult_data(), test_rows)

    def submit_file(self, path):
        # type: (str) -> Job
        """Queue a file's runs and its questions."""
        runs = [tuple(run) for run in self.runs]  # marshal rejects a namedtuple
        runs_child = submit_task(
            self.pool, score_comparison_runs, path, self.test_rows, runs
        )
        return Job(path, runs_child, submit_questions(self.pool, self.questions, path))

    def collect_record(self, job):
        # type: (Job) -> Record
        """Wait for a file's tasks, and return its Record, which has no rank yet."""
        values, error, hint = self.pool.wait(job.runs_child)
        marks = list(collect_marks(self.pool, self.questions, job.question_children))
        record = {"file": job.path, "marks": marks}  # type: Record
        record["run_error"] = append_hint(error, hint)
        if not error:
            scores = [Score(*fields) for fields, _ in values]
            is_reordered = any(is_run_reordered for _, is_run_reordered in values)
            file_scores = FileScores(job.path, scores, is_reordered)
            record.update(_summarize_scores(scores))
            record.update(_compare_scores(file_scores, self.baseline, self.runs))
            self.baseline = self.baseline or file_scores
        return record


def _has_ended(job):
    # type: (Job) -> bool
    """Return True if all of a file's tasks have ended."""
    children = [job.runs_child] + list(job.question_children.values())
    return all(child.has_ended for child in children)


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
    # Reordered rows leave the mean difference unchanged but widen the margin, so only
    # a significant verdict remains valid.
    reordered_paths = [other.path for other in (file, baseline) if other.is_reordered]
    if reordered_paths and verdict not in ("better", "worse"):
        record["verdict"] = "inconclusive"
        record["note"] = (
            "inconclusive, since extract_features in %s reorders the rows, so their "
            "losses cannot be paired" % " and ".join(reordered_paths)
        )
    return record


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
        line = "failed: " + record["run_error"]
        if "rank" in record:
            line = "%(accuracy)8.4f  %(log_loss)8.4f" % record
            if "difference" in record:
                line += "  %(difference)+10.4f  %(noise).4f" % record
            line = "%-38s  %-13s  %4d" % (line, record["verdict"], record["rank"])
        print(record["file"].ljust(width) + "  " + line)
    for record in records:
        if "note" in record:
            print("%(file)s: %(note)s" % record)
