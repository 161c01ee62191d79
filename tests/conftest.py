"""Helpers and fixtures that the test files share."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from solutions import edit_solution

import data
import sgd
import test

ROOT = Path(__file__).resolve().parent.parent
README = (ROOT / "README.md").read_text(encoding="utf-8")
SAVED_MODEL = json.loads((ROOT / "tests/model_v1.json").read_text())
POSIX_ONLY = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX system")


def restore_sigint():  # a shell ignores SIGINT in background jobs
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def run_command(*command, cwd=ROOT):
    return subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True
    )


def skip_or_fail(reason):
    """Skip a test whose dependency is missing. In CI, fail it instead."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_module(name):
    """Import and return a module. If it is missing, call skip_or_fail."""
    try:
        return __import__(name)
    except ImportError:
        skip_or_fail(f"{name} is not installed")


@pytest.fixture(scope="session")
def python2():
    path = shutil.which(os.environ.get("PYTHON2", "python2.7"))
    if not path or "Python 2.7" not in run_command(path, "-V").stderr:
        skip_or_fail("no Python 2.7: put python2.7 on PATH, or its path in PYTHON2")
    return path


@pytest.fixture(params=["3", "2.7"])
def python(request):
    return (
        sys.executable if request.param == "3" else request.getfixturevalue("python2")
    )


@pytest.fixture(scope="session")
def rows():
    return data.load_adult_data()


@pytest.fixture(autouse=True)
def restore_features(monkeypatch):
    monkeypatch.setattr(sgd, "FEATURES", list(sgd.FEATURES))


@pytest.fixture(scope="session")
def course_split():
    loaders = data.load_adult_train_data, data.load_adult_valid_data
    return [sgd.extract_features(load()) for load in loaders]


@pytest.fixture(scope="session")
def model(course_split):
    return sgd.submission(course_split[0])


@pytest.fixture
def write_solution(tmp_path):
    """Return a function that writes an edited solution and returns ["--sgd", path]."""

    def write_file(*changes):
        (tmp_path / "sgd.py").write_text(edit_solution(*changes), encoding="utf-8")
        return ["--sgd", tmp_path / "sgd.py"]

    return write_file


@pytest.fixture
def run_question(write_solution, monkeypatch):
    """Return a function that runs one question on an edited solution, in this process.

    It returns the question's failure message, or "" if the question passes.
    """
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # a test may edit it again

    def run_test(test_name, *changes):
        case = test.SGDTest(test_name)
        case.sgd_path = str(write_solution(*changes)[1])
        try:
            case.debug()
        except Exception as error:
            return test.student.describe_exception(error, case.sgd_path, case.sgd_path)
        return ""

    return run_test
