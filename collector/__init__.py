"""The outside world, turned into rows."""
