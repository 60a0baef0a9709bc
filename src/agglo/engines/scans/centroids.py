"""The live clusters' centroids in float32, and the lower bounds that their products give."""

from typing import NamedTuple

import numpy as np

from agglo.core.records import Array
from agglo.engines.compiled import (
    add_unordered,
    implements,
    inline,
    kernel,
    lowest_bit,
    on_stack,
    signed,
    unsigned,
)
from agglo.engines.lists import (
    BOUND,
    NONE,
    Shortlists,
    floor_of,
    offer_bound,
    offer_within,
    restart,
)
from agglo.engines.scans import absorb_one, refill_one
from agglo.engines.spaces.moments import Moments, from_moments, lightness
from agglo.rules import linkages, metrics
from agglo.rules.linkages import mass_of

RUN = 1024
"""The longest line. It stays in the first-level cache, with what goes with it."""
WORDS = RUN // 8
BASE, LIGHTNESS = range(2)
SLACK, SMALLEST = 2.0**-20, 1e-30
"""These cover the filter's own rounding and underflow."""


class Centroids(NamedTuple):
    """The live clusters, packed into the first `filled[0]` places."""

    rounded: Array
    """(centroid - centre) * scale, in float32."""
    norms: Array
    """Their squared norms, less the allowance for rounding."""
    rough: Array
    """For the filter, in float32: at BASE the norm plus the spread, and the LIGHTNESS."""
    slots: Array
    places: Array
    filled: Array
    centre: Array
    scale: float
    unscale: float
    trust: float
    """The part of a squared norm that is left after allowing for rounding."""


@inline
def _write_one(index: Centroids, moments: Moments, slot: int) -> None:
    place = index.places[slot]
    row, factor, offset = (
        moments.rows[slot],
        moments.factors[slot],
        moments.offsets[moments.homes[slot]],
    )
    rounded, norm, reach = index.rounded[place], 0.0, 0.0
    for k in range(len(row)):
        value = ((row[k] * factor - index.centre[k]) + offset[k]) * index.scale
        rounded[k] = value
        norm = add_unordered(norm, value * value)
        reach = add_unordered(reach, (offset[k] * index.scale) ** 2)
    # The last two terms allow for cancellation in adding the offset, and for underflow.
    norm = norm * index.trust - reach * 2.0**-78 - len(row) * 2.0**-100
    index.norms[place] = norm
    base = norm + moments.spreads[slot] * index.scale**2
    index.rough[BASE, place] = base - abs(base) * SLACK
    light, (weight, pairs, _) = lightness(moments, slot), mass_of(moments.masses, slot)
    if moments.rule == linkages.GROUP_AVERAGE:
        # A group's own pairs dilute the mean, by at most this much if neither side is under 1.
        light = light + pairs / weight if weight >= 1 else np.inf
    index.rough[LIGHTNESS, place] = max(light, SMALLEST)


@inline
def _remove_one(index: Centroids, slot: int) -> None:
    index.filled[0] -= 1
    place, last = index.places[slot], index.filled[0]
    target, source = index.rounded[place], index.rounded[last]
    for k in range(len(target)):
        target[k] = source[k]
    index.norms[place] = index.norms[last]
    for k in range(len(index.rough)):
        index.rough[k, place] = index.rough[k, last]
    index.slots[place] = index.slots[last]
    index.places[index.slots[last]] = place


@kernel
def write(index: Centroids, moments: Moments, slots: Array) -> None:
    for i in range(len(slots)):
        _write_one(index, moments, signed(slots[i]))


@kernel
def remove(index: Centroids, slots: Array) -> None:
    for i in range(len(slots)):
        _remove_one(index, signed(slots[i]))


@kernel
def bring_forward(index: Centroids, places: Array) -> None:
    """Swap the clusters in these places, which come sorted, into the first ones."""
    for a in range(len(places)):
        b = signed(places[a])
        here, there = index.rounded[a], index.rounded[b]
        for k in range(len(here)):
            here[k], there[k] = there[k], here[k]
        index.norms[a], index.norms[b] = index.norms[b], index.norms[a]
        for k in range(len(index.rough)):
            index.rough[k, a], index.rough[k, b] = index.rough[k, b], index.rough[k, a]
        index.slots[a], index.slots[b] = index.slots[b], index.slots[a]
        index.places[index.slots[a]], index.places[index.slots[b]] = a, b


@inline
def _reach(index: Centroids, lists: Shortlists, moments: Moments, cluster: int) -> np.float32:
    """The cluster's floor in the filter's terms, rounded up."""
    squares = metrics.squares_within(moments.formula, floor_of(lists, cluster))
    return np.float32(max(squares * index.scale**2 * (1 + SLACK), SMALLEST))


@inline
def _offer_dots(
    index: Centroids,
    lists: Shortlists,
    moments: Moments,
    space: Moments | None,
    groups: Array,
    place: int,
    start: int,
    dots: Array,
    reaches: Array,
    rooms: tuple[int, int],
) -> None:
    """Offer lower bounds to a cluster's list, and to those across whose reach is not zero.

    A float32 filter, which errs only towards passing, spares nearly every pair the float64 work.
    Given a space, bounds that might be the best are replaced by true values.
    """
    words = on_stack(WORDS, np.uint64)
    flags, cluster = words.view(np.uint8), signed(index.slots[place])
    base, light = index.rough[BASE, place], index.rough[LIGHTNESS, place]
    bases, lights = index.rough[BASE, start:], index.rough[LIGHTNESS, start:]
    reach = _reach(index, lists, moments, cluster)
    words[(len(dots) - 1) >> 3] = 0
    for j in range(len(dots)):
        squares = base + bases[j] - (dots[j] + dots[j])
        flags[j] = not squares > max(reach, reaches[j]) * (light + lights[j])
    for word in range((len(dots) + 7) >> 3):
        marks = words[word]
        while marks:
            j = 8 * word + (lowest_bit(marks) >> 3)
            marks &= marks - np.uint64(1)
            other = signed(unsigned(index.slots[start + j]))
            if groups[other] == groups[cluster]:
                continue
            gap = max(index.norms[place] + index.norms[start + j] - 2.0 * dots[j], 0.0)
            bound = from_moments(
                moments.rule,
                moments.formula,
                gap * index.unscale + (moments.spreads[cluster] + moments.spreads[other]),
                mass_of(moments.masses, cluster),
                mass_of(moments.masses, other),
            )
            if space is None:
                offer_within(lists, rooms[0], cluster, other, bound, BOUND)
            else:
                offer_bound(lists, space, cluster, other, bound)
            if reaches[j] and not base + bases[j] - (dots[j] + dots[j]) > reaches[j] * (
                light + lights[j]
            ):
                offer_within(lists, rooms[1], other, cluster, bound, BOUND)
                reaches[j] = _reach(index, lists, moments, other)


@kernel
def select_bounds(
    index: Centroids,
    lists: Shortlists,
    moments: Moments,
    space: Moments | None,
    groups: Array,
    places: Array,
    start: int,
    dots: Array,
    room: int,
    their_room: int,
) -> None:
    """The rooms are those of the lists down and across. With none, those across get no offers."""
    reaches = on_stack(RUN, np.float32)
    for at in range(0, dots.shape[1], RUN):
        for j in range(min(RUN, dots.shape[1] - at)):
            other = signed(index.slots[start + at + j])
            reaches[j] = _reach(index, lists, moments, other) if their_room else 0
        for i in range(len(places)):
            line, place = dots[i, at : at + RUN], signed(places[i])
            _offer_dots(
                index,
                lists,
                moments,
                space,
                groups,
                place,
                start + at,
                line,
                reaches,
                (room, their_room),
            )


@implements(absorb_one, Centroids)
def _absorb_one(index: Centroids, moments: Moments, a: int, b: int) -> None:
    _remove_one(index, b)
    _write_one(index, moments, a)


@implements(refill_one, Centroids)
def _refill_one(index: Centroids, lists: Shortlists, moments: Moments, cluster: int) -> None:
    columns, place, count = index.rounded.T, signed(index.places[cluster]), index.filled[0]
    sums, reaches = on_stack(RUN, np.float32), on_stack(RUN, np.float32)
    for j in range(RUN):
        reaches[j] = 0
    restart(lists, cluster, np.inf, NONE)
    # The first run is short, as everything passes the filter until the list has a floor.
    start, stop, width = 0, min(64, count), len(columns)
    while start < count:
        dots = sums[: stop - start]
        for j in range(len(dots)):
            dots[j] = 0
        for k in range(0, width - 3, 4):
            x0, x1, x2, x3 = (
                columns[k, place],
                columns[k + 1, place],
                columns[k + 2, place],
                columns[k + 3, place],
            )
            y0, y1 = columns[k, start:], columns[k + 1, start:]
            y2, y3 = columns[k + 2, start:], columns[k + 3, start:]
            for j in range(len(dots)):
                dots[j] += (x0 * y0[j] + x1 * y1[j]) + (x2 * y2[j] + x3 * y3[j])
        for k in range(width - width % 4, width):
            x0, y0 = columns[k, place], columns[k, start:]
            for j in range(len(dots)):
                dots[j] += x0 * y0[j]
        # A live cluster is its own parent, so the parents serve as groups of one.
        _offer_dots(
            index,
            lists,
            moments,
            moments,
            lists.parents,
            place,
            start,
            dots,
            reaches,
            (signed(0), signed(0)),
        )
        start, stop = stop, min(4 * stop, stop + RUN, count)
