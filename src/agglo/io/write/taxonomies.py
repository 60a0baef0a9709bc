"""A taxonomy for other programs: nested JSON."""

import json
from pathlib import Path
from typing import Any

from agglo.analysis.describe.digests import members_of
from agglo.analysis.taxonomy import Taxonomy


def write_nested(taxonomy: Taxonomy, path: Path) -> None:
    """Each group has its `children` or, at the last level, its `members`."""
    finest = taxonomy.levels[-1]
    members = members_of(finest.labels, finest.k)
    groups = {(row["level"], row["cluster"]): row for row in taxonomy.to_dict("records")}
    top: list[Any] = []
    for (level, label), group in sorted(groups.items()):
        parent = group.pop("parent")
        # The user may have dropped a group from the table, and its parts then go with it.
        (top if level == 1 else groups.get((level - 1, parent), {}).get("children", [])).append(
            group
        )
        if level < len(taxonomy.levels):
            group["children"] = []
        else:
            group["members"] = [*map(finest.basis.known_as, members[label].tolist())]
    document = {
        "levels": [level.k for level in taxonomy.levels],
        "exact": finest.basis.exact,
        "notes": finest.notes,
        "groups": top,
    }
    path.write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8")
