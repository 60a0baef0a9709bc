"""Pictures, on Matplotlib. One of a single panel takes `ax=` and returns its axes; the rest return
their figure. A cluster has the same number and colour in all of them."""

from agglo.views.plots.dendrograms import dendrogram
from agglo.views.plots.diagnostics import stability, suggest
from agglo.views.plots.heatmap.heatmap import heatmap
from agglo.views.plots.profiles import profiles
from agglo.views.plots.scatters import scatter
from agglo.views.plots.tanglegrams import tanglegram

__all__ = ["dendrogram", "heatmap", "profiles", "scatter", "stability", "suggest", "tanglegram"]
