"""Which of a table's columns are the latitude and the longitude."""

import re
from typing import Any

import numpy as np

from agglo.core.errors import InputError, listed, option, quoted
from agglo.prepare.tables.columns import words_of
from agglo.prepare.tables.frames import numbers_of

LATITUDE = r"latitud|breite|breedtegraad|[纬緯]度|위도|lats?\b|\b(north(ing)?|n)\b"
LONGITUDE = r"longitud|l(ä|ae)nge|lengtegraad|[经経經]度|경도"
LONGITUDE += r"|(lon[gs]?|lng)\b|\b(east(ing)?|e)\b"
"""Matched against a name's words, less any digits at their ends."""


def coordinate_columns(frame: Any, numeric: list[str], chosen: bool, notes: list[str]) -> list[str]:
    """Latitude, then longitude. Where no name tells, two columns are taken to be in that order."""
    latitudes, longitudes = (
        [name for name in numeric if _is_named(name, axis)] for axis in (LATITUDE, LONGITUDE)
    )
    if len(numeric) == 2 and len(latitudes + longitudes) == 1:
        rest = [name for name in numeric if name not in latitudes + longitudes]
        latitudes, longitudes = latitudes or rest, longitudes or rest
    if len(latitudes) == len(longitudes) == 1 and latitudes != longitudes:
        pair = latitudes + longitudes
    elif len(numeric) != 2 or latitudes or longitudes:
        raise InputError(
            f"{option('metric', 'haversine')} needs one latitude and one longitude, and there are "
            f"{listed(numeric) or 'no numbers'}. Name the two with {option('columns')}, latitude "
            "first."
        )
    else:
        pair = numeric if chosen else _by_convention(frame, numeric)
    notes.append(
        f"The latitude is {quoted(pair[0])} and the longitude is {quoted(pair[1])}. Name others "
        f"with {option('columns')}, latitude first."
    )
    return pair


def latitude_first(names: list[str], values: Any) -> bool | None:
    """For two columns: None unless they are named, and lie in range, as a place's degrees are."""
    for first, (latitude, longitude) in ((True, (0, 1)), (False, (1, 0))):
        if _is_named(names[latitude], LATITUDE) and _is_named(names[longitude], LONGITUDE):
            return None if (np.abs(values[:, [latitude, longitude]]) > (90, 360)).any() else first
    return None


def _is_named(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, " ".join(word.rstrip("0123456789") for word in words_of(name))))


def _by_convention(frame: Any, pair: list[str]) -> list[str]:
    """Maps put the longitude in x, and many people the latitude. Only a value past 90 tells."""
    first, second = (name.lower() for name in pair)
    if "x" not in words_of(first) and first.replace("x", "y") != second:
        return pair
    beyond: Any = (np.abs(numbers_of(frame, pair)) > 90).any(axis=0)
    if not beyond.any():
        raise InputError(
            f"Nothing tells whether {quoted(pair[0])} is the latitude or the longitude. Name the "
            f"two with the latitude first: {option('columns', pair[::-1])} for x and y as on a map."
        )
    return pair[::-1] if beyond[0] else pair
