"""The members of the view that draw it without a browser."""

from .plotting import Plotting


class Picturing(Plotting):
    pass
