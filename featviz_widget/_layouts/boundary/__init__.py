"""A model's prediction over a plane through its inputs."""
