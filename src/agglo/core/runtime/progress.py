"""The progress bar, on standard error."""

import sys
import time
from typing import Any

from agglo.core.runtime.forecast import Forecast

QUIET_SECONDS = 0.5
"""Work that ends sooner than this shows nothing."""


class Progress:
    """Shows a bar if `show` is True, or if it is None and standard error is a terminal."""

    def __init__(self, show: bool | None) -> None:
        self._show = show
        self._due = time.monotonic() + QUIET_SECONDS
        self._announced: set[str] = set()
        self._bar: Any = None
        self.forecast = Forecast()

    @property
    def is_shown(self) -> bool:
        return bool(self._show or (self._show is None and sys.stderr and sys.stderr.isatty()))

    def announce(self, text: str) -> None:
        """Say something once, terminal or not, unless progress is turned off."""
        if self._show is not False and text not in self._announced and sys.stderr:
            self._announced.add(text)
            print(text, file=sys.stderr, flush=True)

    def report(self, stage: str, done: float, total: float) -> None:
        now = time.monotonic()
        if self._show is False or now < self._due:
            return
        self._due = now + 0.1
        if not self.is_shown:
            return
        if self._bar is None:
            self._bar = _open_bar()
        left = self.forecast.words(stage, share := done / total, now)
        (task,) = self._bar.task_ids
        self._bar.update(task, description=stage, completed=share, left=left, refresh=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()


def _open_bar() -> Any:
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True, force_terminal=True)
    bar = rich.progress.Progress(
        "{task.description}",
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        "{task.fields[left]}",
        console=console,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    bar.add_task("", total=1, left="")
    bar.start()
    # A process that is killed cannot bring a hidden cursor back.
    console.show_cursor(True)
    return bar
