"""What the further methods' pages show besides their charts."""

from typing import Any

from web.charts import networks, races
from web.state import View

Context = dict[str, Any]


def networks_page(view: View) -> Context:
    saved = view.db.frame("SELECT * FROM networks ORDER BY 1")
    chosen = saved.filter(network=networks.the_network(view)).to_dicts()
    return {"title": "Repost networks", "names": saved["network"].to_list(), "network": next(iter(chosen), None)}


def races_page(view: View) -> Context:
    latest = view.db.frame("SELECT DISTINCT ON (race) * FROM race_forecasts WHERE is_first ORDER BY race, week DESC")
    names = view.db.frame("SELECT DISTINCT race FROM races ORDER BY 1")["race"].to_list()
    return {"title": "Race forecasts", "names": names, "race": races.the_race(view), "latest": latest.to_dicts()}
