"""Input past each stated limit, with the command that must refuse it and what that says."""

import gzip
import itertools
import zipfile
import zlib

from collector.simulator.site import Reply

MEGABYTE = 1 << 20


def _bomb(path, start, filling):
    """Four gigabytes, since a gzip file may have many members."""
    path.write_bytes(gzip.compress(start) + gzip.compress(filling * (16 * MEGABYTE // len(filling))) * 256)


def _workbook(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("sheet.xml", "w") as sheet,
    ):
        for _ in range(510):
            sheet.write(bytes(MEGABYTE))


POSTS = "import posts FILE --page cdu"
FILES = {
    "gzip bomb of empty rows": (
        lambda path: _bomb(path, b"source,target\n", b" " * 99 + b"\n"),
        "network candidates FILE",
        "unpacks to",
    ),
    "gzip bomb as Parquet": (lambda path: _bomb(path, b"PAR1", b"\0"), POSTS, "unpacks to"),
    "gzip bomb as a page": (lambda path: _bomb(path, b"<html>", b"<p>"), "parse FILE", "unpacks to"),
    "gzip bomb as an article": (lambda path: _bomb(path, b"<html>", b"<p>"), "news headlines FILE", "over"),
    "zip bomb as a workbook": (_workbook, POSTS, "unpacks to"),
    "deep JSON array": (lambda path: path.write_text("[" * 5 * MEGABYTE), POSTS, "not valid JSON"),
    "deep JSON object": (lambda path: path.write_text('{"a":' * MEGABYTE), POSTS, "not valid JSON"),
    "deep JSON model": (lambda path: path.write_text("[" * 100_000), "models add FILE", "FILE"),
    "huge JSON field": (
        lambda path: path.write_text('[{"text": "' + "a" * 80 * MEGABYTE + '"}]'),
        POSTS,
        "record of over",
    ),
    "huge field": (
        lambda path: path.write_text("source,target\na," + "b" * 2 * MEGABYTE),
        "network candidates FILE",
        "field limit",
    ),
    "huge line": (lambda path: path.write_text("a" * 20 * MEGABYTE), POSTS, "line of over"),
    "too many columns": (lambda path: path.write_text(",".join(map(str, range(50_000)))), POSTS, "2000 columns"),
}


def _endless_gzip():
    packer = zlib.compressobj(wbits=31)
    while True:
        yield packer.compress(bytes(8 * MEGABYTE)) + packer.flush(zlib.Z_SYNC_FLUSH)


REPLIES = {
    "endless reply": lambda: Reply(itertools.repeat("a" * MEGABYTE)),
    "endless gzip bomb": lambda: Reply(_endless_gzip(), headers={"Content-Encoding": "gzip"}),
}
