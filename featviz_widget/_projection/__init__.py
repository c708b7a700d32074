"""From features and a head to a frame: coordinates and the background behind them."""
