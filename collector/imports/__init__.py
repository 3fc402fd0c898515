"""Users' files: `tables` opens them, `values` and `times` read their cells, and `posts` stores them."""
