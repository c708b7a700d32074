"""What Python and the page say to each other."""
