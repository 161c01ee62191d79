"""test.py --compare --csv: the gradebook survives interrupts and output errors."""

import codecs
import os
import signal
import subprocess
import sys

import pytest
from conftest import POSIX_ONLY, ROOT, restore_sigint, run_command
from grader import cli, ranking
from solutions import GRADER_COMMAND, parse_error, read_gradebook

import test

QUICK_FAILURE = "exit()"  # the source of a file that is graded quickly
CSV_ARGUMENTS = ["--csv", "grades.csv"]


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_gradebook_name_outside_stdout_encoding_is_kept(python, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    (tmp_path / "Nguyễn.py").write_text(QUICK_FAILURE)
    command = [python, ROOT / "test.py", "--compare", "Nguyễn.py", *CSV_ARGUMENTS]
    result = subprocess.run(command, capture_output=True)
    assert result.stderr == b"" and b"Nguy" in result.stdout
    assert (tmp_path / "grades.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"file,")
    assert read_gradebook("grades.csv")[0]["file"] == "Nguyễn.py"


def test_gradebook_closed_stdout_is_still_written(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    reader, writer = os.pipe()
    os.close(reader)
    command = [*GRADER_COMMAND, "--compare", "absent.py", *CSV_ARGUMENTS]
    subprocess.run(command, stdout=writer, stderr=subprocess.DEVNULL)
    os.close(writer)
    assert read_gradebook("grades.csv")[0]["total"] == "0"


def test_gradebook_error_has_line_for_each_failure(write_solution, tmp_path):
    write_solution({"p >= 0.5": "p >= 0.7", "return points": "return None"})
    run_command(*GRADER_COMMAND, "--compare", "sgd.py", *CSV_ARGUMENTS, cwd=tmp_path)
    (row,) = read_gradebook("grades.csv")
    titles = [line.partition(":")[0] for line in row["error"].split("\n")]
    assert titles == ["TypeError", "accuracy", "extract_features", "submission"]


# Every task of this file fails at once, except for the first, which hangs.
HANG_ONCE = "import os, time; os.mkdir({!r}); time.sleep(999)"
REPORT_AND_HANG = "import os, time; os.write(2, b'started\\n'); time.sleep(999)"


@POSIX_ONLY
def test_gradebook_interrupt_writes_finished_files_to_partial(python, tmp_path):
    sources = {
        "a.py": QUICK_FAILURE,
        "hang.py": HANG_ONCE.format(str(tmp_path / "lock")),
        "b.py": QUICK_FAILURE,
        "last.py": REPORT_AND_HANG,
    }
    for name, source in {**sources, "grades.csv": "earlier marks"}.items():
        (tmp_path / name).write_text(source)
    command = [python, ROOT / "test.py", "--compare", *sources, *CSV_ARGUMENTS]
    with subprocess.Popen(
        command + ["--jobs", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=restore_sigint,
    ) as grader:
        assert grader.stderr.readline() == "started\n"
        grader.send_signal(signal.SIGINT)
        _, stderr = grader.communicate(timeout=30)
    assert "2 finished file(s) to grades.partial.csv" in stderr
    assert [row["file"] for row in read_gradebook("grades.partial.csv")] == [
        "a.py",
        "b.py",
    ]
    assert (tmp_path / "grades.csv").read_text() == "earlier marks"


def test_gradebook_grader_error_leaves_only_partial(tmp_path, monkeypatch):
    def fail_after_first_file(text):
        if text.startswith("1 of"):
            raise RuntimeError

    monkeypatch.setattr(ranking, "_show_progress", fail_after_first_file)
    monkeypatch.setattr(sys, "argv", ["test.py", "--compare", "a", "b", *CSV_ARGUMENTS])
    with pytest.raises(RuntimeError):
        cli.main(test.QUESTIONS, test.SGDTest, "")
    assert os.listdir(tmp_path) == ["grades.partial.csv"]
    assert [row["file"] for row in read_gradebook("grades.partial.csv")] == ["a"]


def test_compare_pattern_is_expanded_in_sorted_order(python, tmp_path):
    for name in ["c/sgd.py", "a/sgd.py", "b/sgd.py", "[1]/mine.py"]:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(QUICK_FAILURE)
    arguments = ["--compare", "[1]/mine.py", "*/sgd.py"]
    result = run_command(python, ROOT / "test.py", *arguments, cwd=tmp_path)
    names = [line.split()[0] for line in result.stdout.splitlines()[1:5]]
    assert names == ["[1]/mine.py"] + [os.path.join(name, "sgd.py") for name in "abc"]


def test_compare_pattern_without_match_exits_before_grading(tmp_path):
    arguments = ["--compare", "a.py", "class/*.py", *CSV_ARGUMENTS]
    result = run_command(*GRADER_COMMAND, *arguments, cwd=tmp_path)
    assert parse_error(result).endswith("no file matches class/*.py")
    assert os.listdir(tmp_path) == []
