"""A local stand-in for Facebook, for the demo, the tests and the benchmarks.

Everything that it serves is simulated. It proves nothing about the real format: the captures do that.
"""
