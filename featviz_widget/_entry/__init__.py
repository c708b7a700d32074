"""The entry points. Each checks its arguments once, builds a session and wraps it in a view."""
