"""The grader's process pool: timers, directories, CPUs and a full disk."""

import errno
import itertools
import os
import shutil
import sys
import tempfile
import time

import pytest
from conftest import run_command
from grader import pool, tasks
from solutions import GRADER_COMMAND, parse_error

# A child that runs its task, which is Python source, and ignores its pipe
CHILD_SCRIPT = """
import marshal, os, sys, time
os.chdir(sys.argv[1])
exec(marshal.load(open("task", "rb")))
with open("messages", "ab") as file:
    marshal.dump(("end", ("", "")), file)
"""


@pytest.fixture
def make_pool(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    command = [sys.executable, "-c", CHILD_SCRIPT]
    return lambda timeout=60: pool.ProcessPool(command, timeout, 2)


def submit_source(process_pool, source):
    return process_pool.submit(lambda directory: source)


def test_pool_suspended_machine_does_not_time_out(make_pool, monkeypatch):
    read_clock, offsets = time.time, itertools.chain([0] * 3, itertools.repeat(3600))
    monkeypatch.setattr(time, "time", lambda: read_clock() + next(offsets))
    with make_pool() as process_pool:
        child = submit_source(process_pool, "time.sleep(2)")  # longer than STOP_SECONDS
        assert process_pool.wait(child).error == ""


def test_pool_slow_task_does_not_keep_later_directories(make_pool, tmp_path):
    source = "while len(os.listdir('..')) > 1: time.sleep(0.01)"
    with make_pool(timeout=20) as process_pool:
        slow = submit_source(process_pool, "time.sleep(0.5)\n" + source)
        submit_source(process_pool, "pass")
        assert process_pool.wait(slow).error == ""
        assert list(tmp_path.iterdir()) == []


def test_pool_child_that_ignores_pipe_is_killed(make_pool):
    with make_pool(timeout=0.1) as process_pool:
        child = submit_source(process_pool, "time.sleep(999)")
        assert process_pool.wait(child).error.startswith("timed out after 0.1 seconds")


def test_pool_without_process_groups_or_taskkill_kills_child(make_pool, monkeypatch):
    monkeypatch.delattr(os, "killpg", raising=False)
    monkeypatch.setenv("PATH", "")
    with make_pool(timeout=0.1) as process_pool:
        child = submit_source(process_pool, "time.sleep(20)")
        assert process_pool.wait(child).error.startswith("timed out")


def raise_disk_full(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_pool_full_disk_before_child_starts_raises(make_pool, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "copy", raise_disk_full)
    with pytest.raises(OSError, match="No space"), make_pool() as process_pool:
        process_pool.wait(tasks.submit_task(process_pool, tasks.check_import, "sgd.py"))
    assert list(tmp_path.iterdir()) == []


def test_pool_full_disk_when_child_fails_raises(make_pool, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", raise_disk_full)
    with pytest.raises(OSError, match="No space"), make_pool() as process_pool:
        process_pool.wait(submit_source(process_pool, "sys.exit(1)"))
    assert list(tmp_path.iterdir()) == []


def test_count_usable_cpus_follows_affinity(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(97), raising=False)
    assert pool.count_usable_cpus() == 97


def test_grader_one_job_runs_children_one_at_a_time(write_solution, tmp_path):
    lock = repr(str(tmp_path / "lock"))
    statement = (
        f"import math, os, time; os.mkdir({lock}); time.sleep(0.05); os.rmdir({lock})"
    )
    _, path = write_solution({"import math": statement + "; exit(7)"})
    result = run_command(*GRADER_COMMAND, "--compare", *[path] * 4, "--jobs", 1)
    assert result.stdout.count("SystemExit: 7") == 4


def test_grader_invalid_jobs_exits():
    message = parse_error(run_command(*GRADER_COMMAND, "--jobs", 0))
    assert message == "error: --jobs must be at least 1; got 0"
