"""Analyses: each turns a contrast's evidence into tables, and draws its figures from those tables."""

from markerlab.analyses.analysis import Analysis
from markerlab.analyses.flow import Flow
from markerlab.analyses.forest import Forest
from markerlab.analyses.roc import Roc

# In the order of the report.
ANALYSES: dict[str, type[Analysis]] = {
    analysis.name: analysis
    for analysis in (
        Flow,
        Roc,
        Forest,
    )
}
