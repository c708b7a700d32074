"""The anywidget and its wire format: the only code that knows about Jupyter."""
