"""A backup of what the user decided, which outlives the view and the kernel. docs/format.md describes its files."""

from .journal import Journal, Offer

__all__ = ["Journal", "Offer"]
