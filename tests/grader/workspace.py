"""Give each run of a student's file a new directory, with what the course provides.

A run is one question, or one call of the student's submission(). Files that one run
writes are never seen by another, so a cached model cannot change a mark.
"""

import os
import shutil
import sys
import tempfile

import data

from . import PROJECT_DIRECTORY
from .student import CheckFailure, import_student

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def create_run_directory(parent_directory, path):
    # type: (str, str) -> str
    """Return a new directory with data.py, adult.data, and path copied as sgd.py."""
    directory = tempfile.mkdtemp(dir=parent_directory)
    for name in ["data.py", "adult.data"]:
        shutil.copy(os.path.join(PROJECT_DIRECTORY, name), directory)
    if os.path.isfile(path) and os.access(path, os.R_OK):
        shutil.copyfile(path, os.path.join(directory, "sgd.py"))
    return directory


class Workspace(object):
    """Imports a student's file for each run. It is for a child process only.

    path: the student's own file, which messages name.
    directory: the first run's directory, from create_run_directory.

    It changes this process's working directory, sys.path, sys.argv and sys.modules.
    """

    def __init__(self, path, directory):
        # type: (str, str) -> None
        self.path, self.directory = path, directory
        self.is_directory_used = False
        # The student's file may import installed libraries, but no local module.
        local = [
            PROJECT_DIRECTORY,
            os.getcwd(),
            os.path.dirname(os.path.realpath(path)),
        ]
        self.library_paths = [
            entry for entry in sys.path if os.path.realpath(entry) not in local
        ]

    @property
    def copy_path(self):
        # type: () -> str
        """The current run's copy of the student's file, which tracebacks name."""
        return os.path.join(self.directory, "sgd.py")

    def import_sgd(self, seed=0):
        # type: (int) -> Any
        """Start a run: enter an unused directory, and import its sgd.py.

        seed is for the global random generators, which the file may use on import.
        """
        if self.is_directory_used:
            self._replace_directory()
        self.is_directory_used = True
        os.chdir(self.directory)
        # The workers of multiprocessing import `sgd` and `data` by name, from sys.path.
        sys.path[:] = [self.directory] + self.library_paths
        sys.argv = [self.copy_path]
        sys.modules["data"] = _CourseDataModule()  # type: ignore[assignment]
        if not os.path.exists(self.copy_path):  # path is missing or unreadable
            return import_student(self.path, "sgd")  # always raises, to say so
        return import_student(self.copy_path, "sgd", seed)

    def _replace_directory(self):
        # type: () -> None
        """Delete the previous run's directory, and create another beside it."""
        parent_directory = os.path.dirname(self.directory)
        os.chdir(parent_directory)  # Windows cannot delete the working directory
        shutil.rmtree(self.directory, ignore_errors=True)
        self.directory = create_run_directory(parent_directory, self.path)


class _CourseDataModule(object):
    """The `data` module that a student imports: the course's four functions only."""

    __all__ = """
        load_csv load_adult_data load_adult_train_data load_adult_valid_data""".split()

    def __getattr__(self, name):
        # type: (str) -> Any
        if name in self.__all__:
            return getattr(data, name)
        if name.startswith("__"):  # the import system looks for __path__ and the like
            raise AttributeError(name)
        raise CheckFailure("the course's data.py has no %s" % name, "remove its use")
