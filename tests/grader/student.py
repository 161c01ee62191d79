"""Import and call a student's code, and describe its failures."""

import math
import os
import re
import sys
import traceback
import types
from random import seed as seed_random  # unaffected by a student's `random.seed = 1`

from . import IS_PYTHON_2

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterable

    from . import Vector

# Source lines that are valid in only one of Python 2.7 and 3
PYTHON_2_SYNTAX = [
    r"\b(print|exec) +[^ (]",  # print x
    r"^\s*(except|raise) [\w.]+ *,",  # except ValueError, error:
    r"\blambda *\(|<>|`",  # lambda (a, b): ..., a <> b, `x`
]
PYTHON_3_SYNTAX = [
    r"""(^|[^\w"'])f["']""",  # f-strings
    r"\bprint *\(.*\b(end|sep|file|flush) *=",
    r"\bdef \w+\([^)]*: *\w|->",  # annotations
    r":=|\bnonlocal |\byield from |\w @ \w|\b\d+_\d|[\[{] *\*",
]


class CheckFailure(AssertionError):
    """A failed check: the expected and actual result, and a hint at the cause."""

    def __init__(self, error, hint=""):
        # type: (str, str) -> None
        AssertionError.__init__(self, append_hint(error, hint))
        self.error, self.hint = error, hint


def append_hint(error, hint):
    # type: (str, str) -> str
    """Return an error message followed by its hint, if it has one."""
    return "%s. Hint: %s" % (error, hint) if hint else error


def assert_close(call, expected, actual):
    # type: (str, float, Any) -> None
    """Fail unless actual, the result of the described call, is expected to 7 places."""
    if not (hasattr(actual, "__float__") and abs(actual - expected) <= 5e-8):
        raise CheckFailure("%s: expected %.10g, got %r" % (call, expected, actual))


def check_numbers(name, values):
    # type: (str, Vector) -> None
    """Fail if a value is NaN or not a number, which later checks would misdiagnose."""
    try:
        total = sum(values)
    except TypeError:
        for index, value in enumerate(values):
            # Detect a string by its strip method, since NumPy's have __float__ too.
            if not hasattr(value, "__float__") or hasattr(value, "strip"):
                raise CheckFailure(
                    "%s[%d] must be a number; got %.60r" % (name, index, value)
                )
        raise
    if math.isnan(total):
        raise CheckFailure(
            "%s must be numbers; got NaN in %.200s" % (name, values),
            "look for 0 / 0, an overflow, or the log of a negative number",
        )


def import_student(path, module_name, seed=0):
    # type: (str, str, int) -> Any
    """Execute the file at path as a new module, and return it."""
    if not os.path.isfile(path):
        raise CheckFailure("%s is not a file" % path, "give the path of an sgd.py")
    module = sys.modules[module_name] = types.ModuleType(module_name)
    module.__file__ = path
    if sys.version_info[0] == 2:
        import imp

        call_seeded(imp.load_source, [module_name, path], seed)
    else:
        from importlib.machinery import SourceFileLoader

        call_seeded(SourceFileLoader(module_name, path).exec_module, [module], seed)
    return module


def call_seeded(function, arguments, seed=0):
    # type: (Callable[..., Any], list[Any], int) -> Any
    """Seed the global random generators, and return function(*arguments)."""
    seed_random(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed)
    return function(*arguments)


def describe_exception(error, copy_path, path):
    # type: (BaseException, str, str) -> str
    """Return the exception being handled as one line, with the student's calls.

    copy_path is the file that was imported. The text names path, its original.
    """
    frames = traceback.extract_tb(sys.exc_info()[2])
    if isinstance(error, SyntaxError) and error.filename == copy_path:
        error.filename = path  # str(error) has only its base name
    try:
        message = str(error).replace(copy_path, path)
    except UnicodeError:  # 2.7's str() accepts only ASCII
        message = repr(error.args)
    location = describe_location(frames, copy_path, path)
    return " ".join(("%s: %s%s" % (type(error).__name__, message, location)).split())


def describe_location(frames, copy_path, path):
    # type: (Iterable[Any], str, str) -> str
    """Return the frames in copy_path, as in ", in train:35 > dot:12 of path", or ""."""
    calls = [
        "%s:%d" % (name, line) for file, line, name, _ in frames if file == copy_path
    ]
    if not calls:
        return ""
    return ", in %s of %s" % (" > ".join(calls[-6:]), os.path.basename(path))


def diagnose_exception(error, description, path):
    # type: (BaseException, str, str) -> str
    """Return a hint for a common exception in the student's code, or ""."""
    if hasattr(error, "grader_hint"):  # set by a check that knows the likely cause
        return str(error.grader_hint)
    missing_module = re.search(r"No module named '?(\w+)", description)
    if missing_module:
        sibling = os.path.join(os.path.dirname(path), missing_module.group(1))
        if os.path.exists(sibling + ".py") or os.path.exists(sibling):
            return "the course takes sgd.py alone, so move the code you need into it"
        return "that module is not installed, and the course may lack it too: remove it"
    if isinstance(error, SyntaxError):
        patterns = PYTHON_3_SYNTAX if IS_PYTHON_2 else PYTHON_2_SYNTAX
        if any(re.search(pattern, error.text or "") for pattern in patterns):
            return (
                "this line needs another version of Python. The course grades on "
                "Python 2.7, which has print x and no f-strings"
            )
    if isinstance(error, OverflowError):
        return "a huge logit comes from a wrong update, or from an unscaled feature"
    if isinstance(error, EOFError):
        return "graded code has no stdin, so remove the call of input()"
    if type(error).__name__ == "BdbQuit":
        return "remove the breakpoint, or add -v to use the debugger"
    return ""
