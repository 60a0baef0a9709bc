"""What sets a group apart, in words."""

from typing import NamedTuple

import numpy as np

from agglo.analysis.describe.columns import Columns
from agglo.core.records import Array
from agglo.core.text import rounded, told_apart

NOTABLE = 0.3
"""A trait differs from the whole by at least so many standard deviations."""
CANDIDATES, NAMED_ALIKE = 12, 3
ASIDE = " [not clustered]"

Fact = list[int]
"""A column, and then any others that say the same."""


class Profiles(NamedTuple):
    """Each array has a row for each group, and a column for each of `columns.names`."""

    columns: Columns
    values: Array
    """The mean, or the share of the commonest category."""
    overall: Array
    """The same among all clustered rows."""
    strengths: Array
    """Their difference, in standard deviations."""
    categories: dict[int, Array]
    """For the columns of categories, each group's commonest."""

    def traits(self, group: int) -> list[str]:
        """Those of the clustered columns come first."""
        own = self.facts(group, 3, ~self.columns.aside)
        aside = self.facts(group, 2 if own else 3, self.columns.aside)
        return [self.trait(group, fact) for fact in own + aside]

    def facts(self, group: int, most: int, among: Array) -> list[Fact]:
        signed = self.strengths[group]
        strengths = np.round(np.abs(signed), 9) * among
        strengths[self.columns.codes] = 0
        places = np.flatnonzero(strengths >= NOTABLE)
        if len(places) > CANDIDATES:
            least = np.partition(strengths[places], -CANDIDATES)[-CANDIDATES]
            places = places[strengths[places] >= least]
        facts: list[Fact] = []
        for k in places[np.argsort(-strengths[places], kind="stable")[:CANDIDATES]].tolist():
            for fact in facts:
                if signed[k] * signed[fact[0]] > 0 and self.columns.are_alike(fact[0], k):
                    fact.append(k)
                    break
            else:
                facts += [[k]] * (len(facts) < most)
        return facts

    def trait(self, group: int, fact: Fact, with_figures: bool = True) -> str:
        k, names = fact[0], self.columns.names
        value, overall = self.values[group, k], self.overall[group, k]
        if share := self._share(group, k, value > overall):
            category, value, overall = share
            said = f"{names[k]} {'mostly' if value > 0.5 else 'often'} {category}"
            if with_figures:
                is_code = k not in self.categories or names[k] in self.columns.measured
                said = f"{names[k]}{' =' * is_code} {category} ({value:.0%} vs {overall:.0%})"
        else:
            said = f"{'high' if value > overall else 'low'} {names[k]}"
            if with_figures:
                said += f" ({' vs '.join(self._numbers(k, value, overall))})"
        if alike := [names[other] for other in fact[1:]]:
            said += f", as with {', '.join(alike[:NAMED_ALIKE])}"
            said += " and others" * (len(alike) > NAMED_ALIKE)
        return said + ASIDE * bool(self.columns.aside[k])

    def figures(self, group: int, k: int) -> tuple[str, str]:
        """For a cell of a table: the group's figure, and that of all rows."""
        value, overall = float(self.values[group, k]), float(self.overall[group, k])
        if np.isnan(value):
            return "", ""
        if k in self.categories:
            return f"{self.categories[k][group]}: {value:.0%}", ""
        if share := self._share(group, k, True):
            return f"{share[1]:.0%}", f"{share[2]:.0%}"
        if self.columns.holds_years(k):
            return f"{value:.1f}", f"{overall:.1f}"
        decimals = self.columns.decimals(k)
        # Three digits of a mean near zero would be more than mean anything.
        own, usual = (
            rounded(round(each, decimals) + 0.0 if abs(each) < 10.0 ** (2 - decimals) else each)
            for each in (value, overall)
        )
        return own, usual

    def heading(self, k: int) -> str:
        """For such a cell's column."""
        two = k not in self.categories and self.columns.two_values(k)
        return self.columns.names[k] + (f" = {two[2]}" if two else "")

    def telling(self, groups: Array, most: int, among: Array) -> list[int]:
        """The columns, in order; or if they are too many, each group's strongest in turn."""
        among = among.copy()
        among[self.columns.codes] = False
        places = np.flatnonzero(among)
        if len(places) <= most:
            return sorted(places.tolist(), key=lambda k: self.columns.aside[k])
        strengths = np.nan_to_num(np.abs(self.strengths[groups][:, places]))
        best = places[np.argsort(-strengths, axis=1, kind="stable")[:, :most]]
        chosen = set(list(dict.fromkeys(best.T.ravel().tolist()))[:most])
        # Each group's own then stand together.
        owners = np.abs(np.nan_to_num(self.strengths[groups])).argmax(axis=0)
        return sorted(chosen, key=lambda k: (self.columns.aside[k], owners[k], k))

    def _share(self, group: int, k: int, of_higher: bool) -> tuple[str, float, float] | None:
        """A category, and its share of the group and of all; or None for a column of amounts."""
        value, overall = self.values[group, k], self.overall[group, k]
        if k in self.categories:
            return self.categories[k][group], value, overall
        if (two := self.columns.two_values(k)) is None:
            return None
        value, overall = value - two[0], overall - two[0]
        return (two[2], value, overall) if of_higher else (two[1], 1 - value, 1 - overall)

    def _numbers(self, k: int, value: float, overall: float) -> list[str]:
        texts = told_apart([value, overall])
        return [text.replace(",", "") for text in texts] if self.columns.holds_years(k) else texts
