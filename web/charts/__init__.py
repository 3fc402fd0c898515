"""Each chart is a function from a view to its rows and its figure. Its CSV, image and embed follow from that."""

from web.charts import compare, country, europe, party, statistics

CHARTS = europe.CHARTS | country.CHARTS | party.CHARTS | compare.CHARTS | statistics.CHARTS
