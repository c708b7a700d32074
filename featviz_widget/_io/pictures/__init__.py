"""The plot without a browser, drawn by matplotlib. Lengths are in CSS pixels, as in the page.

Importing `scene` or `snapshot` does not import matplotlib, so that making a view does not.
"""
