"""One export, which appears whole or not at all."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from barometer.cli.exporting.formats import WRITERS
from barometer.cli.exporting.package import write_package
from barometer.output import progress, say
from barometer.service import Service
from db.admin.analyst import as_analyst, rows_of
from db.errors import InputError
from db.selection import Selection, read_codebook

PACKAGE_VIEWS = ["panel", "estimates", "elections", "parties", "party_weeks"]
SNAPSHOT_VIEWS = ["snapshot_estimates", "snapshot_inputs", "snapshot_positions"]


def export(
    service: Service,
    views: Sequence[str],
    path: Path,
    kind: str,
    equal: dict[str, list[str]],
    period: tuple[datetime | None, datetime | None],
) -> None:
    is_package = kind == "datapackage"
    if not views:
        views = SNAPSHOT_VIEWS if "snapshot" in equal else PACKAGE_VIEWS
    if len(views) > 1 and not is_package:
        raise InputError("Name one view, as in `barometer export estimates --output estimates.csv`.")
    if not _is_free(path, is_package):
        raise InputError(
            f"Cannot write {path}: its folder is missing, or something else has that name. Choose another."
        )
    written = 0

    def on_rows(rows: int) -> None:
        nonlocal written
        written += rows
        update(written)

    with (
        as_analyst(service.engine) as conn,
        progress("Exporting") as update,
        TemporaryDirectory(dir=path.parent) as folder,
    ):
        codebook = read_codebook(conn)
        draft = Path(folder) / "draft"
        if unknown := set(views) - codebook.keys():
            raise InputError(f"There is no view {min(unknown)}. The views are {', '.join(codebook)}.")
        snapshots = [row.snapshot for row in rows_of(conn, "snapshots")]
        if not set(equal.get("snapshot", [])) <= set(snapshots):
            raise InputError(f"There is no such snapshot. There are: {', '.join(snapshots) or 'none'}.")
        selections = [Selection(view, codebook[view], equal, *period) for view in views]
        if is_package:
            for selection in selections:  # a filter applies to the views that have its column
                selection.equal = {name: values for name, values in equal.items() if selection.has(name)}
                selection.since, selection.until = period if selection.time_column else (None, None)
            write_package(conn, selections, codebook, draft, on_rows)
            if path.exists():
                _replace_files(draft, path)
        else:
            WRITERS[kind](conn, selections[0], draft, on_rows)
        if draft.exists():
            draft.replace(path)
    say(f"Wrote {written:,} rows to {path}.")


def _is_free(path: Path, is_package: bool) -> bool:
    """A file may replace a file, and a package an earlier package."""
    if not path.parent.is_dir():
        return False
    if path.is_dir():
        return is_package and (path / "datapackage.json").exists()
    return not (is_package and path.is_file())


def _replace_files(draft: Path, folder: Path) -> None:
    """An earlier package is updated, and whatever else the user keeps in its folder is left alone."""
    for file in draft.iterdir():
        file.replace(folder / file.name)
    shutil.rmtree(draft)
