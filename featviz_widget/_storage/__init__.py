"""Rows in memory, in a file or on a cluster, behind a few operations on blocks of them."""
