"""From the caller's X, y and display to rows, labels and previews."""
