"""test.py: isolation, timeouts, interrupts, debuggers and notebooks."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest
from conftest import POSIX_ONLY, ROOT, require_module, restore_sigint, run_command
from solutions import (
    BASE_SOURCE,
    GRADER_COMMAND,
    parse_error,
    parse_failures,
    prepend_to_submission,
)

PIPES = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_grader_input_call_fails_immediately_with_line_number(write_solution, python):
    arguments = write_solution(
        {"    return train(data": "    input()\n    return train(data"}
    )
    command = [python, ROOT / "test.py", *arguments]
    with subprocess.Popen(command, **PIPES, text=True) as grader:
        assert grader.wait(timeout=60) == 1  # while its stdin is still open
        line_number = len(BASE_SOURCE.splitlines())
        assert re.search(
            f"EOFError.*submission:{line_number} .*input", grader.stdout.read()
        )


# Starts a subprocess, writes both process IDs to stderr, and catches every exception.
INFINITE_LOOP = prepend_to_submission(
    "worker = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)'])\n"
    "    os.write(2, ('%d %d\\n' % (os.getpid(), worker.pid)).encode())\n"
    "    while True:\n"
    "        try: time.sleep(99)\n"
    "        except BaseException: pass",
    imports="os, subprocess, sys, time",
)


def is_running(process_id):
    state = run_command("ps", "-o", "stat=", "-p", process_id).stdout.strip()
    return state != "" and not state.startswith("Z")  # a zombie has exited


@POSIX_ONLY
def test_is_running_own_process_is_true():
    assert is_running(os.getpid())


def assert_processes_exit(process_ids):
    deadline = time.time() + 10
    while any(map(is_running, process_ids)) and time.time() < deadline:
        time.sleep(0.01)
    assert len(process_ids) == 2 and not any(map(is_running, process_ids))


@POSIX_ONLY
def test_grader_interrupt_shows_marks_and_location(write_solution, python):
    command = [python, ROOT / "test.py", *write_solution(INFINITE_LOOP)]
    with subprocess.Popen(
        command, **PIPES, text=True, preexec_fn=restore_sigint
    ) as grader:
        lines = [grader.stdout.readline() for _ in range(7)]
        assert lines[-1].startswith("extract_features")
        process_ids = grader.stderr.readline().split()
        grader.send_signal(signal.SIGINT)
        stdout, stderr = grader.communicate(timeout=30)
    line_number = len(BASE_SOURCE.splitlines()) + 3
    assert (grader.returncode, stdout) == (1, "")
    assert stderr == f"\nInterrupted, in submission:{line_number} of sgd.py\n"
    assert_processes_exit(process_ids)


@POSIX_ONLY
@pytest.mark.parametrize("method", ["terminate", "kill"])
def test_grader_killed_leaves_no_process_or_file(
    write_solution, python, method, tmp_path, monkeypatch
):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    command = [python, ROOT / "test.py", *write_solution(INFINITE_LOOP), "--jobs", "1"]
    with subprocess.Popen(command, **PIPES, text=True) as grader:
        process_ids = grader.stderr.readline().split()
        getattr(grader, method)()
    assert_processes_exit(process_ids)
    assert list((tmp_path / "temporary").iterdir()) == []


@POSIX_ONLY
def test_grader_timeout_kills_all_descendants(write_solution):
    result = run_command(
        *GRADER_COMMAND, *write_solution(INFINITE_LOOP), "--timeout", 12
    )
    assert "timed out after 12 seconds" in result.stdout
    assert_processes_exit(result.stderr.split())


def test_grader_infinite_loop_in_train_scores_50(write_solution, python):
    change = {"    for epoch": "    while True: time.sleep(1)\n    for epoch"}
    arguments = write_solution(change, {"import math": "import math, time"})
    result = run_command(python, "test.py", *arguments, "--timeout", 12)
    messages = parse_failures(result)
    assert list(messages) == ["update", "submission"] and "50/100" in result.stdout
    for message in messages.values():
        assert re.match(
            r"timed out after 12 .*\(--timeout\), in .*train:35 of sgd.py", message
        )


@POSIX_ONLY
@pytest.mark.parametrize(
    "statement, pattern",
    [
        ("os._exit(0)", "exited with status 0 "),
        ("os.kill(os.getpid(), 9)", "killed by SIGKILL .* out of memory$"),
        ("os.kill(os.getpid(), 15)", "killed by SIGTERM before it gave a result$"),
    ],
)
def test_grader_child_exit_fails_only_its_question(
    write_solution, python, statement, pattern
):
    messages = parse_failures(
        run_command(
            python, "test.py", *write_solution(prepend_to_submission(statement))
        )
    )
    assert list(messages) == ["submission"]
    assert re.search(pattern, messages["submission"])


def test_grader_parse_args_on_import_passes(write_solution, python):
    change = {
        "import math": "import math, argparse; argparse.ArgumentParser().parse_args()"
    }
    assert parse_failures(run_command(python, "test.py", *write_solution(change))) == {}
    result = run_command(python, "test.py", *write_solution(change), "SGDTest.test_dot")
    assert result.returncode == 0


@pytest.mark.parametrize("start_method", ["fork", "spawn", "forkserver"])
def test_grader_multiprocessing_passes(write_solution, start_method):
    statement = (
        f"with multiprocessing.get_context('{start_method}').Pool(1) as pool:\n"
        "        return pool.apply(train, (data, 2, 0.05, 0))"
    )
    change = prepend_to_submission(statement, imports="multiprocessing, data")
    assert parse_failures(run_command(*GRADER_COMMAND, *write_solution(change))) == {}


@pytest.mark.parametrize("timeout", ["0", "-1", "nan"])
def test_grader_invalid_timeout_exits(timeout):
    message = parse_error(run_command(*GRADER_COMMAND, "--timeout", timeout))
    assert message == f"error: --timeout must be above 0; got {timeout}"


def test_grader_under_pdb_stops_at_student_breakpoint(write_solution, tmp_path):
    command = [sys.executable, "-m", "pdb", ROOT / "test.py", *write_solution(), "-v"]
    pdb_commands = f"break {tmp_path / 'sgd.py'}:8\ncontinue\np x + 41\nquit\nquit\n"
    result = subprocess.run(command, input=pdb_commands, capture_output=True, text=True)
    assert "(Pdb) 42" in result.stdout


@pytest.mark.parametrize("arguments", ["", "-v"])
def test_grader_in_notebook_prints_report_and_preserves_state(
    write_solution, arguments
):
    nbclient, nbformat = require_module("nbclient"), require_module("nbformat")
    require_module("ipykernel")
    _, path = write_solution()
    state_expression = (
        "(sys.modules['data'], sys.modules['sgd'], sys.path[:], sys.argv[:])"
    )
    sources = [
        f"import sys, data, sgd; initial_state = {state_expression}",
        f"%run test.py --sgd {path} {arguments}",
        "import data, sgd\n"
        f"print({state_expression} == initial_state, len(sgd.feature_names()) > 9)",
    ]
    notebook = nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, sources))
    )
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": ROOT}}).execute()
    _, report, check_output = [
        "".join(output.get("text", "") for output in cell.outputs)
        for cell in notebook.cells
    ]
    assert "Validation Accuracy: 0.8" in report and check_output == "True True\n"
    assert ("Ran 7 tests" if arguments else "Total: 100/100") in report


SAME_INTERPRETER_SCRIPT = """
import os, random, runpy, signal, sys
sys.path.insert(0, os.getcwd())
import data, sgd

def get_state():
    modules = sys.modules["data"], sys.modules["sgd"]
    settings = os.getcwd(), list(sys.path), sys.dont_write_bytecode
    handler = signal.getsignal(signal.SIGTERM)
    return modules, settings, handler, random.getstate(), sys.stdin, sys.stdout

initial_state, path = get_state(), sys.argv[1]
for arguments in [[], ["--test", "absent"]]:
    sys.argv = ["test.py", "--sgd", path] + arguments
    try:
        runpy.run_path("test.py", run_name="__main__")
    except SystemExit:
        pass
    assert get_state() == initial_state
"""


def test_grader_in_same_interpreter_preserves_state(write_solution, python):
    _, path = write_solution({"import math": "import math, os; os.chdir('..')"})
    result = run_command(python, "-c", SAME_INTERPRETER_SCRIPT, path)
    assert result.returncode == 0 and "Total: 100/100" in result.stdout, result.stderr


def test_grader_leftover_thread_does_not_delay_exit(write_solution):
    thread = "threading.Thread(target=time.sleep, args=[999]).start()"
    arguments = write_solution(
        {"import math": f"import math, threading, time; {thread}"}
    )
    command = [*GRADER_COMMAND, *arguments]
    assert subprocess.run(command, capture_output=True, timeout=300).returncode == 0


def test_grader_own_thread_is_hidden_from_student(write_solution, python):
    statement = "import math, threading; exit(threading.active_count())"
    result = run_command(python, "test.py", *write_solution({"import math": statement}))
    assert "SystemExit: 1," in parse_error(result)


def test_grader_test_file_with_unknown_argument_exits():
    result = run_command(*GRADER_COMMAND, "--test", "test.csv", "--timout", 5)
    assert parse_error(result).endswith("no unittest arguments; got --timout")
