"""Text in a CSV file stays text: a spreadsheet would run a cell that starts like a formula."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guard(text: str) -> str:
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
