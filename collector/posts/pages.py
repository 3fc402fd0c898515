"""Matching the rows of a file to the pages that we know."""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from collector.pages import Page
from collector.posts.ids import PAGE_CLUES
from collector.visiting.platform import Platform


class PageMatcher:
    def __init__(self, pages: Sequence[Page], platform: Platform, fallback: Page | None = None) -> None:
        self.platform = platform
        self.fallback = fallback
        # Of entries that share an address, the last wins: an enabled one, and among those one that has no end.
        ranked = sorted(pages, key=lambda page: (page.status != "disabled", page.valid_until is None))
        self.by_address = {address: page for page in ranked for address in (page.handle, *page.account_ids)}

    def match(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Replaces the clues with our `page_id`, and with `unknown_page` where there is none."""
        clues = rows.select(PAGE_CLUES).unique()
        pages = [self._find(*row) or self.fallback for row in clues.rows()]
        clues = clues.with_columns(found=pl.Series([page and page.page_id for page in pages], dtype=pl.Int32))
        rows = rows.join(clues, on=PAGE_CLUES, how="left", nulls_equal=True, maintain_order="left")
        most_readable_clue = pl.coalesce(reversed(PAGE_CLUES))
        unknown_page = pl.when(pl.col("found").is_null()).then(most_readable_clue)
        return rows.with_columns(unknown_page=unknown_page, page_id="found")

    def _find(self, page_id: str | None, handle: str | None, url_page: str | None, name: str | None) -> Page | None:
        for clue in (page_id, handle, url_page):
            if page := self.look_up(clue):
                return page
        # A column of names may hold handles, but a branch can bear its party's name: better clues overrule it.
        page = self.look_up(name)
        has_other_handle = handle or (url_page and not url_page.isdigit())
        has_other_id = page and page.account_ids and (page_id or url_page)
        return None if has_other_handle or has_other_id else page

    def look_up(self, clue: str | None) -> Page | None:
        with suppress(ValueError):
            return self.by_address.get(self.platform.read_address(clue or ""))
        return None
