"""The widgets: the only code that imports a widget library."""
