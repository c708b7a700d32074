"""The frames of a model over time."""
