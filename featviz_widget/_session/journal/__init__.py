"""A backup of what the user decided, which outlives the view and the kernel.

A journal belongs to one view. The newest is offered first, and then any older one that it did not take in.

A journal is named by the number of rows, digests of X and of the labels as given, and a random part for its view.
Each line is a JSON object, and overrules the lines before it; a last line that is cut short is passed over. An array
is `[dtype, list]`, or `[dtype, base64 of zlib]`, and sorted rows are stored as their differences.

- `time`, `decisions`: on every line: seconds since 1970; and for each output some rows, with their class codes or
  targets, and whether each is dropped and confirmed
- `classes`: for each output, the `names` and `values` of those codes, and the `first_new`
- `groups`: by name, the rows, or null for a group that was deleted
- `review`, `place`: the open review as in a run file, or null; and the place in it
- `audited`: the rows that an audit holds out
- `added`: how many rows the view had, and a digest of those that were added
- `includes`: the journals that the view restored, with their times then. They are not offered again
"""

from .journal import Journal, Offer

__all__ = ["Journal", "Offer"]
