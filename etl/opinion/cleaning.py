"""Texts as the models see them, in training and in use."""

import polars as pl

LEAST_WORDS = 5


def cleaned(text: pl.Expr) -> pl.Expr:
    """Without the particular names and addresses, which say nothing about tone."""
    return (
        text.str.normalize("NFC")
        .str.replace_many(["&amp;", "&lt;", "&gt;", "&quot;"], ["&", "<", ">", '"'])
        .str.replace_all(r"https?://\S+", "http")
        .str.replace_all(r"\B@\w+(?:[.@-]\w+)*", "@user")
        .str.replace_all(r"[\s\x00]+", " ")
        .str.strip_chars()
    )


def is_long_enough(clean: pl.Expr) -> pl.Expr:
    """The paper leaves shorter texts out of its series. In scripts without spaces, two signs count as a word."""
    words = clean.str.replace_all(r"@user|\bhttp\b", "").str.count_matches(
        r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}|\S*\w\S*"
    )
    return words >= LEAST_WORDS
