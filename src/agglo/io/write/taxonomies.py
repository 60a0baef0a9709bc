"""A taxonomy for other programs: nested JSON."""

import json
from pathlib import Path
from typing import Any

from agglo.analysis.describe.digests import members_of
from agglo.analysis.taxonomy import Taxonomy


def write_nested(taxonomy: Taxonomy, path: Path) -> None:
    """Each group has its `children` or, at the last level, its `members`."""
    finest = taxonomy.levels[-1]
    name = finest.basis.name_of if finest.basis.is_named else int
    members = members_of(finest.labels, finest.k)
    holders: list[list[Any]] = [[]]
    for row in taxonomy.drop(columns="parent").to_dict("records"):
        del holders[row["level"] :]
        holders[-1].append(row)
        if row["level"] < len(taxonomy.levels):
            holders.append(row.setdefault("children", []))
        else:
            row["members"] = [*map(name, members[row["cluster"]].tolist())]
    document = {
        "levels": [level.k for level in taxonomy.levels],
        "exact": finest.basis.exact,
        "notes": finest.notes,
        "groups": holders[0],
    }
    path.write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8")
