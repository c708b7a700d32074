"""From a model's output to a frame. Each layout has a file."""
