"""The child process, which runs one of tasks.py's tasks. pool.py has the protocol."""

import marshal
import os
import shutil
import signal
import sys
import traceback
from functools import partial

from . import tasks
from .student import (
    CheckFailure,
    describe_exception,
    describe_location,
    diagnose_exception,
)
from .workspace import Workspace

# A thread from _thread is not in threading.enumerate(), so student code that joins all
# threads does not deadlock.
if sys.version_info[0] == 2:
    import thread as _thread
else:
    import _thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run_child(directory, test_class):
    # type: (str, Any) -> None
    """Run the task in directory, write its messages there, and exit.

    test_class is test.py's SGDTest.
    """
    with open(os.path.join(directory, "task"), "rb") as file:
        task_name, student_path, run_directory, arguments = marshal.load(file)
    task = getattr(tasks, task_name)
    if task is tasks.run_question:
        task = partial(task, test_class)
    workspace = Workspace(student_path, run_directory)
    pipe, main_thread_id = _detach_stdin(), _thread.get_ident()
    _thread.start_new_thread(
        _wait_for_stop, (pipe, main_thread_id, directory, workspace)
    )

    error, hint = "", ""
    try:
        task(partial(_write_message, directory, "value"), workspace, *arguments)
    except CheckFailure as failure:
        error, hint = failure.error, failure.hint
    except BaseException as exception:  # which includes the SystemExit of exit()
        error = describe_exception(exception, workspace.copy_path, student_path)
        hint = diagnose_exception(exception, error, student_path)
    _write_message(directory, "end", (error, hint))
    os._exit(0)  # a normal exit would wait for any threads of the student's


def _write_message(directory, kind, content):
    # type: (str, str, Any) -> None
    """Append a message for the parent."""
    with open(os.path.join(directory, "messages"), "ab") as file:
        file.write(marshal.dumps((kind, content)))


def _detach_stdin():
    # type: () -> int
    """Redirect stdin to the null device. Return a descriptor for the parent's pipe."""
    pipe = os.dup(0)
    with open(os.devnull, "rb") as devnull:
        os.dup2(devnull.fileno(), 0)
    return pipe


def _wait_for_stop(pipe, main_thread_id, directory, workspace):
    # type: (int, int, str, Workspace) -> None
    """Block until the parent stops this child or dies, then kill the process group.

    Before that, write the main thread's source location or, if the parent has died,
    delete directory.
    """
    try:
        is_parent_alive = os.read(pipe, 1) != b""
        if is_parent_alive:
            frames = traceback.extract_stack(sys._current_frames()[main_thread_id])
            location = describe_location(frames, workspace.copy_path, workspace.path)
            _write_message(directory, "location", location)
        else:
            shutil.rmtree(directory, ignore_errors=True)
    finally:
        if hasattr(os, "killpg"):  # this process leads the group of its descendants
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)
