"""A party is covered while all the pages that it has at that time are. Features and searches share this rule."""

# Of a page with the columns `valid` and `covered`. It counts as one of its party's from its first coverage on.
EXPECTED = """CASE WHEN isempty(page.covered) THEN 'empty'
                    ELSE page.valid * tstzrange(lower(page.covered), NULL) END"""


def while_all_pages(covered: str = "covered") -> str:
    """An aggregate over pages with a range `expected`: the time in which each expected page is in `covered`."""
    return f"(range_agg(expected) - range_agg(tstzmultirange(expected) - ({covered})))"
