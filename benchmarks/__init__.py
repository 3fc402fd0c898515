"""Speed, memory and accuracy, each beside its target. Run with `make bench`."""
