"""What verbose=True prints."""

import sys
from time import monotonic


class ProgressPrinter:
    """Writes a line for each stage to standard error. On a terminal it counts up meanwhile."""

    def __init__(self) -> None:
        self._started: float | None = None

    def show(self, stage: str, fraction: float) -> None:
        live = sys.stderr.isatty()
        rewind = "\r\033[K" if live else ""
        if fraction < 1:
            self._started = self._started or monotonic()
            if live:
                print(f"{rewind}{stage}: {fraction:.0%}", end="", file=sys.stderr, flush=True)
        elif self._started is not None:
            print(f"{rewind}{stage}: {monotonic() - self._started:.2f} s", file=sys.stderr)
            self._started = None
