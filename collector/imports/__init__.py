"""Users' files: `tables` opens them, `values` and `times` read their cells, and the rest store them."""
