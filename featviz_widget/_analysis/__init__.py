"""From a model's output to rankings, clusters and explanations."""

from . import clusters, duplicates, label_issues, neighbours, outliers, probes, similar, suggestions, topics, weak_spots
from .analysis import Analysis, Reads

_KEPT_FEATURES = Reads.FEATURES | Reads.DROPS
_ERRORS = Reads.PREDICTIONS | Reads.LABELS | Reads.DROPS

ANALYSES = {
    "outliers": Analysis(
        "outlier score", outliers.outliers, _KEPT_FEATURES | Reads.PREDICTIONS | Reads.TRAINING_CLASSES
    ),
    "label_issues": Analysis(
        "label issue score", label_issues.label_issues, _KEPT_FEATURES | Reads.LABELS | Reads.CONFIRMATIONS
    ),
    "novelty": Analysis("distance from training", outliers.novelty, _KEPT_FEATURES),
    "neighbors": Analysis("nearness", neighbours.neighbors, _KEPT_FEATURES),
    "similar": Analysis("likeness", similar.similar, _KEPT_FEATURES),
    "suggest": Analysis("need of a label", suggestions.suggest, _KEPT_FEATURES | _ERRORS, is_offered=False),
    "cluster": Analysis("cluster", clusters.clusters, _KEPT_FEATURES | _ERRORS),
    "topic": Analysis("topic", topics.topics, _KEPT_FEATURES, is_offered=False),
    "probe": Analysis("probe", probes.probe, Reads.EPOCH | Reads.LABELS | Reads.DROPS, is_stored_whole=False),
    "weak_spots": Analysis("weak spot", weak_spots.weak_spots, _ERRORS),
    "duplicates": Analysis("copies", duplicates.duplicates, Reads.LABELS | Reads.DROPS),
}
"""The analyses whose results a view keeps, by the key that `color_by` and the run file use."""
