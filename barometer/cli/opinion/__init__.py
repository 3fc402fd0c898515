"""`barometer opinion`."""

import typer

from barometer.cli.opinion import forecasting, scoring, series, training

app = typer.Typer(
    help="Score texts for polarity, offensiveness, bias and figurativeness, and follow those over time.",
    epilog="Example: barometer opinion score texts.csv",
    no_args_is_help=True,
)
for group in (scoring, series, forecasting, training):
    app.add_typer(group.app)
