"""Profiles of thousands of a tree's groups at once, with only such figures as may be passed on."""

from typing import Any

import numpy as np
import pandas as pd

from agglo.analysis.describe.columns import Columns
from agglo.analysis.describe.disclosure import FEWEST_CELLS, may_show
from agglo.analysis.describe.groups import Groups
from agglo.analysis.describe.profiles import category_strength, mean_figures, weights_by_row
from agglo.analysis.describe.traits import NOTABLE, Profiles
from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.prepare.tables.frames import cells_of
from agglo.tree.tree import Tree

MOST_CATEGORIES, MOST_SHARES, MOST_MIXES = 24, 15, 4
TRAITS, GIST, MOST_CHARTED = 4, 2, 24


class BranchProfiles:
    """Where not all groups can have figures, the earlier ones go first."""

    def __init__(self, tree: Tree, groups: Groups, guards: bool) -> None:
        assert tree.origin is not None
        self._columns, self._order = Columns(tree.origin), tree.leaves
        self._groups, self._guards = groups, guards
        self._weights = weights_by_row(tree)[self._order]
        self._fewest = FEWEST_CELLS if guards else 1

    def measured(self, opening: Array, detailed: int) -> tuple[list[Any], list[dict[str, Any]]]:
        """The columns that are charted, and what each group has to show of the clustered ones.

        The first `detailed` groups get a cell for each: its figure and strength, or only a sign.
        """
        columns, count = self._columns, len(self._groups.sizes)
        profiles, used = self._profiles(), ~columns.aside
        charted = profiles.telling(opening, MOST_CHARTED, used)
        facts = [profiles.facts(group, TRAITS, used) for group in range(count)]
        asking = {k: list(range(min(detailed, count))) for k in charted}
        for group, own in enumerate(facts):
            for k, *_ in own:
                if k not in charted or group >= detailed:
                    asking.setdefault(k, []).append(group)
        shown: set[tuple[int, int]] = set()
        # With one column, the heights are the rows' differences, and a mean gives the rest.
        for k, groups in asking.items() if used.sum() > 1 or not self._guards else ():
            is_category = k in profiles.categories
            cells = self._codes(k)[0] if is_category else columns.rows[self._order, k]
            may = self._may_show(groups, np.where(is_category & (cells < 0), np.nan, cells))
            shown.update((group, k) for group, is_safe in zip(groups, may, strict=True) if is_safe)

        def cell(group: int, k: int) -> Any:
            strength = float(np.nan_to_num(profiles.strengths[group, k]))
            if (group, k) in shown and not np.isnan(profiles.values[group, k]):
                return [profiles.figures(group, k)[0], round(strength, 1)]
            return int(np.sign(strength)) * (
                abs(strength) >= NOTABLE and k not in profiles.categories
            )

        found = [
            {
                "gist": ", ".join(profiles.trait(group, fact[:1], False) for fact in own[:GIST]),
                "traits": [profiles.trait(group, fact, (group, fact[0]) in shown) for fact in own],
                "cells": [cell(group, k) for k in charted if group < detailed],
            }
            for group, own in enumerate(facts)
        ]
        with_figures = {k for _, k in shown}
        heads = [
            [profiles.heading(k), profiles.figures(opening[0], k)[1] * (k in with_figures)]
            for k in charted
        ]
        return heads, found

    def mixes(self, opening: Array, count: int) -> tuple[list[Any], list[list[Any]]]:
        """The set-aside categories, each with its values; and how those fall in so many groups.

        That is a count for each value or, where those would give a row away, at most the commonest.
        Only the `opening` clusters may show that they are all of one value.
        """
        columns, heads, found = self._columns, [], []
        aside = np.flatnonzero(columns.aside).tolist()
        texts = [k for k in aside if k >= len(columns.measured)]
        for k in [*texts, *(k for k in aside if k not in texts and columns.two_values(k))]:
            codes, names = self._codes(k)
            totals = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
            common = np.argsort(-totals, kind="stable")[:MOST_SHARES]
            common = common[totals[common] >= max(self._fewest, 2)]
            if len(names) < 2 or 2 * totals[common].sum() <= totals.sum():
                continue
            marks = np.column_stack(
                [codes[:, None] == common, (codes >= 0) & ~np.isin(codes, common)]
            )
            counts = self._groups.sums(marks)[:count].round().astype(int)
            may = self._may_show(
                range(len(counts)), np.where(codes < 0, np.nan, codes), {*opening.tolist()}
            )
            heads.append([columns.names[k], [*names[common].tolist(), None]])
            sizes = self._groups.sizes.tolist()
            found.append([*map(self._mix, counts.tolist(), may, sizes)])
            if len(heads) == MOST_MIXES:
                break
        return heads, [list(own) for own in zip(*found, strict=True)]

    def _mix(self, counts: list[int], is_safe: bool, size: int) -> list[int] | int | None:
        if is_safe:
            return counts
        return counts.index(most) if 2 * (most := max(counts)) > size >= self._fewest else None

    def _may_show(self, asking: Any, cells: Array, may_be_pure: Any = ()) -> list[bool]:
        if not self._guards:
            return [True] * len(asking)
        weights = np.ones(len(cells)) if may_be_pure else self._weights
        return may_show(self._groups, asking, cells, weights, may_be_pure)

    def _codes(self, k: int) -> tuple[Array, Array]:
        """Each row's category, or -1; and their names."""
        columns = self._columns
        if k < len(columns.measured):
            cells, two = cells_of(pd.Series(columns.rows[:, k])), columns.two_values(k)
        else:
            cells, two = columns.texts[columns.names[k]], None
        coded = cells.take(self._order).dictionary_encode()
        names = coded.dictionary.to_numpy(False)
        names = names if two is None else np.array(two[1:], object)[names.astype(int) - two[0]]
        return coded.indices.fill_null(-1).to_numpy(), names

    def _profiles(self) -> Profiles:
        """Of the clustered columns. Rare categories are skipped."""
        columns, groups, order = self._columns, self._groups, self._order

        def means(cells: Array) -> Array:
            enough = groups.sums(~np.isnan(cells)) >= self._fewest
            return np.where(enough, mean_figures(cells, self._weights, groups.sums), np.nan)

        figures, categories = np.full((3, len(groups.sizes), len(columns.names)), np.nan), {}
        used = np.flatnonzero(~columns.aside)
        measured = used[used < len(columns.measured)]
        for part in spans(len(measured), 1 + (1 << 21) // len(order)):
            cells = columns.rows.take(measured[part], axis=1)[order]
            figures[:, :, measured[part]] = means(cells.astype(np.float64))
        for k in used[len(measured) :].tolist():
            codes, names = self._codes(k)
            common = np.argsort(-np.bincount(codes + 1)[1:], kind="stable")[:MOST_CATEGORIES]
            categories[k] = np.full(len(groups.sizes), "", object)
            if len(common):
                shares = means(np.where(codes[:, None] < 0, np.nan, codes[:, None] == common))
                best = np.nan_to_num(shares[0]).argmax(axis=1)
                share, overall, _ = shares[:, np.arange(len(best)), best]
                strength = category_strength(share, overall, share * groups.sizes)
                categories[k], figures[:, :, k] = names[common[best]], (share, overall, strength)
        return Profiles(columns, figures[0], figures[1], figures[2], categories)
