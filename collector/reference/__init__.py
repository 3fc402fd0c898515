"""Parties, positions, pages and elections: the built-in tables, and the imports that extend them."""
