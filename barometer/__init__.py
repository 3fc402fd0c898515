"""Command line, settings and daemon: wires the other packages together."""
