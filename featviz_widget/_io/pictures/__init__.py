"""The plot without a browser. Only `figure` and `panel` need matplotlib; `snapshot` draws with Pillow.

Lengths are in CSS pixels, as in the page, and colours are red, green and blue from 0 to 255.
"""
