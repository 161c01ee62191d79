"""Run the questions on one file, and turn their results into marks."""

from collections import namedtuple

from .student import append_hint
from .tasks import run_question, submit_task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    from .pool import Child, ProcessPool

# depends_on has titles of earlier questions. If one of them fails too, the hint names
# it as the likely cause.
Question = namedtuple("Question", ["title", "max_marks", "test_name", "depends_on"])
# earned is 0 or max_marks. message is "" on success. metrics is text for the report.
Mark = namedtuple("Mark", ["question", "earned", "message", "metrics"])


def submit_questions(pool, questions, path):
    # type: (ProcessPool, list[Question], str) -> dict[str, Child]
    """Queue every question, and return {title: its Child}."""
    # The last question is the slowest, so start it first if there are several CPUs.
    order = questions[-1:] + questions[:-1] if pool.process_count > 1 else questions
    return {q.title: submit_task(pool, run_question, path, q.test_name) for q in order}


def collect_marks(pool, questions, children):
    # type: (ProcessPool, list[Question], dict[str, Child]) -> Iterator[Mark]
    """Yield each question's Mark, in order, as soon as it is known."""
    failed_titles = []  # type: list[str]
    for question in questions:
        values, error, hint = pool.wait(children[question.title])
        causes = [title for title in question.depends_on if title in failed_titles]
        if error:
            failed_titles.append(question.title)
            if causes:
                hint = 'fix "%s" first, as it fails its own question' % causes[0]
        earned = 0 if error else question.max_marks
        yield Mark(question, earned, append_hint(error, hint), "".join(values))
