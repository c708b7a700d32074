"""Callbacks for training loops, written against the public API alone."""
