"""The state of a view, and the commands that change it. Nothing here knows of Jupyter."""
