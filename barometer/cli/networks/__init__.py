"""`barometer network`."""

import typer

from barometer.cli.networks import keeping, measuring

app = typer.Typer(
    help="Measure the polarization of a repost network.",
    epilog="Example: barometer network polarization edges.csv --elite elite.csv",
    no_args_is_help=True,
)
for group in (measuring, keeping):
    app.add_typer(group.app)
