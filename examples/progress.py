"""Display a one-line progress message in a terminal or a notebook."""

import sys
from typing import Callable

ProgressCallback = Callable[[str], object]


def show_progress(text: str) -> None:
    """Overwrite stderr's current line with text, truncated to 60 characters.

    An empty text clears the line. Nothing is written if stderr is redirected to a file
    or a pipe, so that logs contain no carriage returns.
    """
    if _is_interactive(sys.stderr):
        print(f"\r{text:60.60}\r", end="", file=sys.stderr, flush=True)


def _is_interactive(stream: object) -> bool:
    """Return True if stream is a terminal or a Jupyter kernel's output stream."""
    # A kernel's stream is not a TTY. Its module is loaded already if one is running.
    iostream = sys.modules.get("ipykernel.iostream")
    if iostream is not None and isinstance(stream, iostream.OutStream):
        return True
    return hasattr(stream, "isatty") and bool(stream.isatty())
