"""The child process, which runs one of tasks.py's tasks. pool.py has the protocol."""

import marshal
import os
import signal
import traceback
from functools import partial

from . import tasks
from .pool import STOP_SIGNAL
from .student import (
    CheckFailure,
    describe_exception,
    describe_location,
    diagnose_exception,
)
from .workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run_child(directory, test_class):
    # type: (str, Any) -> None
    """Run the task in directory, and write its messages there."""
    with open(os.path.join(directory, "task"), "rb") as file:
        task_name, path, run_directory, arguments = marshal.load(file)
    task = getattr(tasks, task_name)
    if task is tasks.run_question:
        task = partial(task, test_class)
    workspace = Workspace(path, run_directory)

    def write_message(kind, content):
        # type: (str, Any) -> None
        with open(os.path.join(directory, "messages"), "ab") as file:
            marshal.dump((kind, content), file)

    def handle_stop_signal(signal_number, frame):
        # type: (int, Any) -> None
        frames = traceback.extract_stack(frame)
        write_message("location", describe_location(frames, workspace.copy_path, path))
        os._exit(1)  # the student's code could catch an exception

    signal.signal(STOP_SIGNAL, handle_stop_signal)
    error, hint = "", ""
    try:
        task(partial(write_message, "value"), workspace, *arguments)
    except CheckFailure as failure:
        error, hint = failure.error, failure.hint
    except BaseException as exception:  # which includes the SystemExit of exit()
        error = describe_exception(exception, workspace.copy_path, path)
        hint = diagnose_exception(exception, error, path)
    write_message("end", (error, hint))
    os._exit(0)  # a normal exit would wait for any threads of the student's
