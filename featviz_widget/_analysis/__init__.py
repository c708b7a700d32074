"""From features and labels to rankings, clusters and explanations, in the full feature space."""
