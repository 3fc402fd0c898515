"""Templates, and Plotly's JavaScript from its own wheel."""

from importlib.metadata import distribution
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

PLOTLY = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
templates = Environment(loader=PackageLoader("web"), autoescape=True, undefined=StrictUndefined)
