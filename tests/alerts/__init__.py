"""Scenarios in which an alert, a recovery or a view could be wrong, driven through `emit`."""
