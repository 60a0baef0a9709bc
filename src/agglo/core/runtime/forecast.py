"""How long the work has left: in its present step or, for a run that scans, in all."""

import math

FIRST_SCAN, RESCAN, MERGING = "Finding neighbours", "Checking neighbours", "Merging"
FREE, FALL = 0.2, 1.5
"""The first scan pays for this share of the merges. What is left then falls with this power of
the clusters that remain. Both are fitted to runs on embeddings and on mixtures."""
TRUST = 0.3
"""The usual cost of merging counts for as much as having watched this share of it."""
LONG_SECONDS = 180


class Forecast:
    def __init__(self, after_scan: float | None = None, hint: str = "") -> None:
        """`after_scan` is what usually follows a first scan, as a multiple of that scan's time.

        The hint is shown while a long wait lies ahead.
        """
        self._after_scan, self._hint = after_scan, hint
        self._stage = ""
        self._seen: list[tuple[float, float]] = []
        """When the present step was looked at, and how far it was."""
        self._usual = 0.0
        self._merging: tuple[float, float] | None = None
        self._end = -math.inf

    def seconds_left(self, stage: str, share: float, now: float) -> float:
        """NaN until there is something to go by."""
        if stage != self._stage or share < self._seen[-1][1]:
            self._stage, self._seen = stage, []
        self._seen.append((now, share))
        # A scan starts slowly, while its lists have no floors, so go by the later half.
        then, earlier = self._seen[(len(self._seen) - 1) // 2]
        whole_step = (now - then) / (share - earlier) if share > earlier else math.nan
        in_step = whole_step * (1 - share)
        if self._after_scan is None:
            return in_step
        if stage == FIRST_SCAN:
            self._usual = self._after_scan * whole_step if share > earlier else 0.0
            self._end = now + in_step + self._usual
        elif stage == MERGING:
            left = min((1 - share) / (1 - FREE), 1) ** FALL
            self._merging = self._merging or (now, left)
            trust = TRUST * bool(self._usual)  # A resumed run may have seen no first scan.
            watched = self._merging[1] - left + trust
            spent = now - self._merging[0] + trust * self._usual
            self._end = now + left * spent / watched if watched else math.nan
        elif now + in_step > self._end:
            self._end = now + in_step
        return self._end - now if self._end >= now else math.nan

    def words(self, stage: str, share: float, now: float) -> str:
        if math.isnan(seconds := self.seconds_left(stage, share, now)):
            return ""
        unit, size = ("s", 1) if seconds < 100 else ("min", 60) if seconds < 6000 else ("h", 3600)
        amount = f"{seconds / size:.1f}" if unit == "h" else math.ceil(seconds / size)
        words = f"about {amount} {unit} left" + " in this step" * (self._after_scan is None)
        return f"{words}; {self._hint}" if self._hint and seconds > LONG_SECONDS else words
