"""What each page shows besides its charts."""

from collections.abc import Callable

import orjson

from db.citation import SOURCES, citation
from db.selection import read_codebook
from web.charts import compare, country, europe, party, statistics
from web.method_pages import Context, networks_page, news_page, opinion_page, races_page
from web.state import View


def europe_page(view: View) -> Context:
    return {
        "title": "Europe",
        "week": europe.chosen_week(view),
        "table": europe.table(view).to_dicts(),
        "weeks": europe.MOVE_WEEKS,
    }


def country_page(view: View) -> Context:
    code, name = country.the_country(view)
    latest = view.db.frame(
        """SELECT DISTINCT ON (target) target, week, value, low, high, basis, provisional, anchor_date, fallback_reason,
                  ballot_part, facebook_part, ballot_stale FROM estimates
           WHERE country = %(c)s AND model IN %(models)s AND value IS NOT NULL ORDER BY target, week DESC""",
        c=code,
        models=(view.model("ideology"), view.model("polarization")),
    )
    parties = view.db.frame(
        """SELECT party_id, short_name, name, left_right, ideology_group FROM parties
           WHERE country = %(c)s AND party_id IN (SELECT party_id FROM pages WHERE country = %(c)s)
           ORDER BY left_right""",
        c=code,
    )
    return {"title": name, "code": code, "latest": latest.to_dicts(), "parties": parties.to_dicts()}


def party_page(view: View) -> Context:
    own, (top, unusual) = party.the_party(view), party.notable_posts(view)
    return {"title": own["name"], "party": own, "top": top.to_dicts(), "unusual": unusual.to_dicts()}


def compare_page(view: View) -> Context:
    parties = view.db.frame("SELECT DISTINCT country, party, party_id FROM pages ORDER BY 1, 2")
    return {"title": "Compare", "measures": compare.MEASURES, "parties": parties.to_dicts()}


def statistics_page(view: View) -> Context:
    leaders = statistics.parties(view).drop_nulls("reactions_a_week").sort("reactions_a_week", descending=True)
    return {"title": "Statistics", "leaders": leaders.head(15).to_dicts(), "top": statistics.top_posts(view).to_dicts()}


def method_page(view: View) -> Context:
    models = view.db.frame(
        "SELECT definition::text, version, headline FROM models WHERE active ORDER BY target, headline DESC, model"
    )
    health = view.db.frame(
        """SELECT country, count(*) AS pages, count(*) FILTER (WHERE status = 'verified') AS verified,
                  count(*) FILTER (WHERE status = 'conflict') AS conflicts, max(visited_at) AS visited_at,
                  (SELECT avg(coverage) FROM party_weeks w WHERE w.country = p.country AND w.platform = 'facebook'
                   AND week BETWEEN %(now)s::date - 34 AND %(now)s::date - 7) AS coverage
           FROM pages p WHERE status <> 'disabled' AND platform = 'facebook' GROUP BY 1 ORDER BY 1""",
        now=view.db.as_of,
    )
    validations = view.db.frame(
        """SELECT target, model, count(*) AS elections, sqrt(avg((predicted - actual) ^ 2)) AS rmse,
           max(command) AS command
           FROM validations WHERE study_id = (SELECT max(study_id) FROM validations) GROUP BY 1, 2 ORDER BY 1, 4"""
    )
    return {
        "title": "Method and data",
        "models": [
            orjson.loads(file) | {"version": version, "headline": headline} for file, version, headline in models.rows()
        ],
        "health": health.to_dicts(),
        "validations": validations.to_dicts(),
        "citation": citation(view.db.conn),
        "sources": SOURCES,
    }


def codebook_page(view: View) -> Context:
    return {"title": "Codebook", "codebook": read_codebook(view.db.conn)}


PAGES: dict[str, Callable[[View], Context]] = {
    "europe": europe_page,
    "country": country_page,
    "party": party_page,
    "compare": compare_page,
    "statistics": statistics_page,
    "networks": networks_page,
    "races": races_page,
    "opinion": opinion_page,
    "news": news_page,
    "method": method_page,
    "codebook": codebook_page,
}
