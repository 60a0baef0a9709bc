"""Scans that run elsewhere: on a Dask cluster, or on a PyTorch device.

They only propose candidates. Floors, float64 values and the tie rule stay here, so the tree does.
"""

import contextlib
import importlib
import re
from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

from agglo.core.errors import InputError, option
from agglo.distances.points import Points
from agglo.engines.plan import USUAL, Algorithm, Plan, Route, plan as plan_for
from agglo.engines.problem import Problem
from agglo.engines.run import Run
from agglo.engines.scans import MemberScan
from agglo.engines.scans.gemm.centroids import Centroids
from agglo.engines.scans.gemm.scan import Products
from agglo.engines.shortlists.lists import Shortlists
from agglo.engines.spaces.members import Members
from agglo.engines.spaces.moments import Moments
from agglo.rules.linkages import Linkage


@runtime_checkable
class Backend(Protocol):
    def gemm(self, index: Centroids, lists: Shortlists, moments: Moments, run: Run) -> Products: ...


@runtime_checkable
class PairBackend(Backend, Protocol):
    def pairs(
        self,
        here: MemberScan,
        points: Points,
        linkage: Linkage,
        lists: Shortlists,
        members: Members,
        run: Run,
    ) -> MemberScan:
        """A pairs scan, which leaves small work to the one here."""


@contextlib.contextmanager
def opened(
    backend: Any, problem: Problem, plan: Plan, notes: list[str]
) -> Iterator[tuple[Backend | None, Plan]]:
    """What the user gave as `backend`; or None, with a note, if it does not cover this work.

    With it comes the plan to run, as a back end may cover only another route.
    """
    with contextlib.ExitStack() as stack:
        found = _found(backend, stack)
        if plan.route is Route.INVERTED and not plan.approximate and isinstance(found, PairBackend):
            plan = plan_for(problem, Route.PAIRS)
        if reason := _why_local(found, problem, plan):
            notes.append(f"The work ran on this machine and not on {option('backend')}, {reason}.")
        yield None if reason else found, plan


def _found(backend: Any, stack: contextlib.ExitStack) -> Backend:
    library = type(backend).__module__.partition(".")[0]
    if isinstance(backend, Backend):
        return backend
    if hasattr(backend, "scatter") or (isinstance(backend, str) and "://" in backend):
        _require("distributed", "dask")
        from agglo.engines.backends.dask.backend import connected

        return stack.enter_context(connected(backend))
    if library == "torch" or re.fullmatch(r"(cpu|cuda|mps|xpu)(:\d+)?", str(backend)):
        _require("torch", "gpu")
        from agglo.engines.backends.device import Device

        return Device(backend)
    raise InputError(
        f"{option('backend', backend)} is unknown. Give a Dask Client or tcp://HOST:PORT, or "
        "cuda, mps or a torch.device."
    )


def _why_local(backend: Backend, problem: Problem, plan: Plan) -> str:
    """Empty if the back end covers this work."""
    source, route = problem.source, plan.route
    few = route is Route.MATRIX and len(source) <= USUAL.wide_rows
    if few or route in (Route.SMALL, Route.ROWS, Route.KDTREE):
        return "as it is quicker here with so few rows or columns"
    if plan.approximate:
        return f"which does not cover {option('approximate', True)}"
    scans = route is Route.GEMM or (route is Route.PAIRS and isinstance(backend, PairBackend))
    if not (scans and plan.algorithm is not Algorithm.HEAP and isinstance(source.metric, str)):
        return "which does not cover this linkage on this input"
    return ""


def _require(module: str, extra: str) -> None:
    try:
        importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"This {option('backend')} needs the package {module}. Install it with agglo's {extra} "
            f"extra: pip install '.[{extra}]' in agglo's folder."
        ) from None
