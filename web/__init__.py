"""Pages for people: the site, its API and the reports. Reads the analytics schema only."""
