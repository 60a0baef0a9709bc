"""What the options ask for is checked before any long work starts."""

from agglo.cli import delivery
from agglo.cli.options import Given
from agglo.core.errors import InputError, option
from agglo.prepare.prepared import Prepared
from agglo.tree.cuts import Cut
from agglo.tree.ordering import check_orderable


def check_methods(given: Given, cuts: list[Cut]) -> None:
    if given.method is not None and not given.divide:
        raise InputError("--method belongs to --divide. Add that, or use --linkage.")
    if given.buckshot and (
        given.divide
        or not all(isinstance(cut.k, int) for cut in cuts)
        or given.strays
        or given.max_size
        or (given.min_size or 1) > 1
    ):
        raise InputError(
            "--buckshot needs a number for --k, and no --divide, --strays or limit on size."
        )
    building = "optimal_ordering", "approximate", "backend", "checkpoint"
    for name in ("trace", "stability", "support", *building):
        if getattr(given, name) and (given.divide or given.buckshot):
            raise InputError(f"{option(name)} needs a tree that is built by a linkage. Drop it.")


def check_work(given: Given, prepared: Prepared, cuts: list[Cut]) -> None:
    origin, leaves = prepared.origin, prepared.leaf_of_row
    assert origin.source is not None
    n = len(origin.source)
    method = (given.method or "bisecting") if given.divide else prepared.linkage.name
    for cut in cuts:
        cut.checked(n, origin, method)
    delivery.check_room(given, n if leaves is None else len(leaves), len(cuts) + 1, origin.table)
    if given.truth is not None:
        from agglo.prepare.tables.frames import find_columns

        if origin.table is None:
            raise InputError(
                f"{option('truth')} names a column, and a list of pairs has none for its items."
            )
        find_columns(origin.table, given.truth, option("truth"))
    if given.with_rows:
        from agglo.views.report_rows import table_to_show

        table_to_show(origin, n if leaves is None else len(leaves))
    if given.optimal_ordering:
        check_orderable(n)
    if given.trace:
        from agglo.analysis.trace import check_traceable

        check_traceable(n)
    if given.support:
        from agglo.analysis.support import resampled_points

        resampled_points(origin.source)
