"""Start, time and stop child processes, each of which runs one task.

Each child has a temporary DIRECTORY. The parent writes a task to DIRECTORY/task. The
child runs it, and appends messages to DIRECTORY/messages. Both use marshal, which
stores plain values. A message is:

    ("value", value)         a result that the task sends. There may be several.
    ("end", (error, hint))   the task has ended. Both are "" if it succeeded.
    ("location", text)       the task's source location when it was stopped

The child's stdin is a pipe from the parent. To stop a child, the parent writes one byte
and closes it. If the parent dies, the operating system closes it, with no byte.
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

# The values that a task sent, and its error and hint. The error is "" on success.
Result = namedtuple("Result", ["values", "error", "hint"])
CHILD_ENVIRONMENT = {
    "PYTHONIOENCODING": "utf-8",  # any text can be printed
    "PYTHONHASHSEED": "0",  # a set has the same order in every child
    "PYTHONDONTWRITEBYTECODE": "1",  # an import writes no file
}
POLL_SECONDS = 0.005
# The most that one poll adds to a child's timer, so that a suspend causes no timeout
MAX_SECONDS_PER_POLL = 1.0
STOP_SECONDS = 1.0  # for a child to report its location, before it is killed


class ProcessPool(object):
    """Runs each task in a new child process, in the order of submission.

    command: starts a child, given its directory as one more argument.
    timeout: the seconds that a child may run without sending a message.
    process_count: the maximum number of children that run at once.

    Use it in a `with` statement, which kills the children and deletes their files.
    """

    def __init__(self, command, timeout, process_count):
        # type: (list[str], float, int) -> None
        self.command, self.timeout, self.process_count = command, timeout, process_count
        self.pending, self.running = [], []  # type: list[Child], list[Child]

    def __enter__(self):
        # type: () -> ProcessPool
        return self

    def __exit__(self, exception_type, *_):
        # type: (Any, *Any) -> None
        try:
            if (
                exception_type is KeyboardInterrupt
            ):  # re-raise with the source locations
                children = [child for child in self.running if not child.has_ended]
                for child in children:
                    child.stop()
                raise KeyboardInterrupt("".join(c.read_location() for c in children))
        finally:
            for child in self.running:
                child.kill()
                child.delete_directory()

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
        """Run the queue until child has ended, and return its Result.

        Children start and time out only during this call. Call it once for each child,
        since it deletes the Result. Raises EnvironmentError if the disk is full.
        """
        while not child.has_ended:
            while self.pending and len(self.running) < self.process_count:
                self.pending[0].start(self.command)
                self.running.append(self.pending.pop(0))
            time.sleep(POLL_SECONDS)
            for other in self.running:
                other.poll()
            self.running = [other for other in self.running if not other.has_ended]
        return child.pop_result()


class Child(object):
    """A child process, which is queued, running or ended."""

    def __init__(self, prepare_task, timeout):
        # type: (Callable[[str], Any], float) -> None
        self.prepare_task, self.timeout = prepare_task, timeout
        self.has_ended = False  # True once its Result is available

    def start(self, command):
        # type: (list[str]) -> None
        """Create the child's directory, and start its process."""
        self.directory = tempfile.mkdtemp()
        self.messages_path = os.path.join(self.directory, "messages")
        try:
            open(self.messages_path, "wb").close()
            with open(os.path.join(self.directory, "task"), "wb") as file:
                file.write(marshal.dumps(self.prepare_task(self.directory)))
            self.process = _start_process_group(command + [self.directory])
        except BaseException:
            self.delete_directory()
            raise
        self.elapsed_seconds, self.poll_time, self.messages_size = 0.0, time.time(), 0

    def poll(self):
        # type: () -> None
        """Finish the child if it has exited or timed out."""
        self._update_timer()
        if self.process.poll() is not None:
            self.kill()  # any processes that the task has left running
            self._finish(timed_out=False)
        elif self.elapsed_seconds > self.timeout:
            self.stop()
            self._finish(timed_out=True)

    def _update_timer(self):
        # type: () -> None
        """Update elapsed_seconds, the running time since the child's last message."""
        previous_time, self.poll_time = self.poll_time, time.time()
        interval = max(self.poll_time - previous_time, 0)  # the clock may be set back
        self.elapsed_seconds += min(interval, MAX_SECONDS_PER_POLL)
        messages_size = os.path.getsize(self.messages_path)
        if messages_size != self.messages_size:
            self.elapsed_seconds, self.messages_size = 0.0, messages_size

    def stop(self):
        # type: () -> None
        """Close the pipe, so that the child writes its location, then kill it."""
        if not self.process.stdin.closed:  # Ctrl-C may interrupt an earlier call
            with _ignore_os_errors():  # the child may have just exited
                os.write(self.process.stdin.fileno(), b"\n")
            self.process.stdin.close()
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
            with _ignore_os_errors():
                subprocess.call(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            with _ignore_os_errors():
                self.process.kill()  # in case taskkill failed
        self.process.wait()
        self.process.stdin.close()

    def _finish(self, timed_out):
        # type: (bool) -> None
        """Store the Result of a child that has exited, and delete its directory."""
        result = self._read_result(timed_out)
        if result.error:  # a full disk may be the cause, and is not the task's failure
            _check_disk_space(self.directory)
        # Many results may wait behind one slow task, and bytes take less memory.
        self.serialized_result = marshal.dumps(tuple(result))
        self.has_ended = True
        self.delete_directory()

    def pop_result(self):
        # type: () -> Result
        """Return the Result of a child that has ended, and release its memory."""
        result = Result(*marshal.loads(self.serialized_result))
        del self.serialized_result
        return result

    def delete_directory(self):
        # type: () -> None
        """Delete the child's directory, if it still exists."""
        shutil.rmtree(self.directory, ignore_errors=True)

    def _read_result(self, timed_out):
        # type: (bool) -> Result
        """Return the Result, from the messages or else from how the process ended."""
        values, end_messages = self._read_messages("value"), self._read_messages("end")
        if end_messages:
            return Result(values, *end_messages[0])
        if timed_out:
            error = "timed out after %g seconds (--timeout)" % self.timeout
            error += self.read_location()
            return Result(values, error, "look for an infinite loop")
        return Result(values, *_describe_exit(self.process.returncode))

    def read_location(self):
        # type: () -> str
        """Return the task's source location when it was stopped, or ""."""
        return "".join(self._read_messages("location"))

    def _read_messages(self, kind):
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


def count_usable_cpus():
    # type: () -> int
    """Count the CPUs that this process may use or, if Python cannot tell, all CPUs."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return multiprocessing.cpu_count()


def _start_process_group(command):
    # type: (list[str]) -> Any
    """Return a Popen in a new process group, which its descendants join."""
    with open(os.devnull, "wb") as devnull:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=devnull,
            env=dict(os.environ, **CHILD_ENVIRONMENT),
            preexec_fn=getattr(os, "setsid", None),  # POSIX
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )


def _describe_exit(returncode):
    # type: (int) -> tuple[str, str]
    """Return (error, hint) for a process that ended with no "end" message."""
    error = "the process %s before it gave a result"
    if returncode >= 0:
        return error % ("exited with status %d" % returncode), ""
    name = _get_signal_name(-returncode)
    hint = "it may have run out of memory" if name == "SIGKILL" else ""
    return error % ("was killed by " + name), hint


def _get_signal_name(number):
    # type: (int) -> str
    """Return a name such as "SIGSEGV". 2.7 has no signal.Signals."""
    for name in dir(signal):
        if (
            name.startswith("SIG")
            and "_" not in name
            and getattr(signal, name) == number
        ):
            return name
    return "signal %d" % number


def _check_disk_space(directory):
    # type: (str) -> None
    """Raise the operating system's error unless 1 MB can be written in directory."""
    with tempfile.TemporaryFile(dir=directory) as file:
        file.write(b"x" * 10**6)


@contextmanager
def _ignore_os_errors():
    # type: () -> Iterator[None]
    """Like Python 3's contextlib.suppress(OSError)."""
    try:
        yield
    except OSError:
        pass
