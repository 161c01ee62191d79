"""Start, time and stop child processes, each of which runs one task.

The parent writes a task to DIRECTORY/task. The child runs it, and appends messages
to DIRECTORY/messages. Both use marshal, which stores plain values. A message is:

    ("value", value)         a result that the task sends. There may be several.
    ("end", (error, hint))   the task has ended. Both are "" if it succeeded.
    ("location", text)       where the task was at STOP_SIGNAL
"""

import marshal
import multiprocessing
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections import namedtuple
from contextlib import contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator


STOP_SIGNAL = getattr(signal, "SIGBREAK", signal.SIGINT)  # Windows has SIGBREAK

# The values that a task sent, and its error and hint. The error is "" on success.
Result = namedtuple("Result", ["values", "error", "hint"])
CHILD_ENVIRONMENT = {
    "PYTHONIOENCODING": "utf-8",  # any text can be printed
    "PYTHONHASHSEED": "0",  # a set has the same order in every child
    "PYTHONDONTWRITEBYTECODE": "1",
}
POLL_SECONDS = 0.005
STOP_SECONDS = 1.0  # for a child to report its location, before it is killed


class Child(object):
    """A child process, which is queued, running or ended."""

    def __init__(self, prepare_task, timeout):
        # type: (Callable[[str], Any], float) -> None
        self.prepare_task = prepare_task
        self.timeout = timeout
        self.timed_out = self.has_ended = False

    def start(self, command, directory):
        # type: (list[str], str) -> None
        """Start the process in a new process group, which its descendants join."""
        self.directory = directory
        self.messages_path = os.path.join(directory, "messages")
        open(self.messages_path, "wb").close()
        with open(os.path.join(directory, "task"), "wb") as file:
            marshal.dump(self.prepare_task(directory), file)
        with open(os.devnull, "r+b") as devnull:
            self.process = subprocess.Popen(
                command + [directory],
                stdin=devnull,
                stdout=devnull,
                env=dict(os.environ, **CHILD_ENVIRONMENT),
                preexec_fn=getattr(os, "setsid", None),  # POSIX
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self.deadline, self.messages_size = time.time() + self.timeout, 0

    def poll(self):
        # type: () -> None
        """Stop the child if it has exited or timed out. A message resets the timer."""
        messages_size = os.path.getsize(self.messages_path)
        if messages_size != self.messages_size:
            self.deadline = time.time() + self.timeout
            self.messages_size = messages_size
        if self.process.poll() is not None:
            self.kill()  # any processes that the student's code has left running
        elif time.time() > self.deadline:
            self.timed_out = True
            self.stop()

    def stop(self):
        # type: () -> None
        """Send STOP_SIGNAL, so that the child writes its location, then kill it."""
        with _ignore_os_errors():  # it may have just exited
            self.process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", STOP_SIGNAL))
        deadline = time.time() + STOP_SECONDS
        while self.process.poll() is None and time.time() < deadline:
            time.sleep(POLL_SECONDS)
        self.kill()

    def kill(self):
        # type: () -> None
        """Kill the child and its descendants (on Windows, only if it is running)."""
        if hasattr(os, "killpg"):
            with _ignore_os_errors():  # the group may be empty
                os.killpg(self.process.pid, signal.SIGKILL)
        elif self.process.poll() is None:  # Windows
            command = ["taskkill", "/F", "/T", "/PID", str(self.process.pid)]
            subprocess.call(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.process.wait()
        self.has_ended = True

    def read_messages(self, kind):
        # type: (str) -> list[Any]
        """Return the content of each message of one kind, in order."""
        messages = []
        with open(self.messages_path, "rb") as file:
            try:
                while True:
                    messages.append(marshal.load(file))
            except EOFError:
                return [
                    content for other_kind, content in messages if other_kind == kind
                ]

    def read_location(self):
        # type: () -> str
        """Return where the student's code was when it was stopped, or ""."""
        return "".join(self.read_messages("location"))

    def read_result(self):
        # type: () -> Result
        """Return the Result of a child that has ended."""
        values, end_messages = self.read_messages("value"), self.read_messages("end")
        if end_messages:
            return Result(values, *end_messages[0])
        if self.timed_out:
            location = self.read_location()
            error = "timed out after %g seconds (--timeout)%s" % (
                self.timeout,
                location,
            )
            return Result(values, error, "look for an infinite loop")
        error = "the process exited with status %d before it gave a result"
        return Result(values, error % self.process.returncode, "")


@contextmanager
def _ignore_os_errors():
    # type: () -> Iterator[None]
    """Like Python 3's contextlib.suppress(OSError)."""
    try:
        yield
    except OSError:
        pass


class ProcessPool(object):
    """Runs each task in a new child process, in order, at most cpu_count() at a time.

    Use it in a `with` statement, which kills the children and deletes their files.
    """

    def __init__(self, command, timeout):
        # type: (list[str], float) -> None
        self.command = command  # of a child, which gets its directory as an argument
        self.timeout, self.process_count = timeout, multiprocessing.cpu_count()
        self.pending, self.running = [], []  # type: list[Child], list[Child]

    def __enter__(self):
        # type: () -> ProcessPool
        self.directory = tempfile.mkdtemp()
        # Raise KeyboardInterrupt on these signals too, so __exit__ kills the children.
        signals = [signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)]
        self.signals = [s for s in signals if signal.getsignal(s) == signal.SIG_DFL]
        for signal_number in self.signals:
            signal.signal(signal_number, signal.default_int_handler)
        return self

    def __exit__(self, exception_type, *_):
        # type: (Any, *Any) -> None
        try:
            if exception_type is KeyboardInterrupt:  # add the students' locations
                for child in self.running:
                    child.stop()
                raise KeyboardInterrupt(
                    "".join(c.read_location() for c in self.running)
                )
        finally:
            for child in self.running:
                child.kill()
            shutil.rmtree(self.directory, ignore_errors=True)
            for signal_number in self.signals:
                signal.signal(signal_number, signal.SIG_DFL)

    def submit(self, prepare_task):
        # type: (Callable[[str], Any]) -> Child
        """Queue a task, and return its Child, to pass to wait.

        Just before the child starts, prepare_task(directory) is called in this process.
        It may add files to the child's directory, and returns the task.
        """
        self.pending.append(Child(prepare_task, self.timeout))
        return self.pending[-1]

    def wait(self, child):
        # type: (Child) -> Result
        """Run the queue until child has ended, and return its Result."""
        while not child.has_ended:
            while self.pending and len(self.running) < self.process_count:
                self.pending[0].start(
                    self.command, tempfile.mkdtemp(dir=self.directory)
                )
                self.running.append(self.pending.pop(0))
            time.sleep(POLL_SECONDS)
            for other in self.running:
                other.poll()
            self.running = [other for other in self.running if not other.has_ended]
        result = child.read_result()
        shutil.rmtree(child.directory, ignore_errors=True)
        return result
