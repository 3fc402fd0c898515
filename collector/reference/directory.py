"""Finding the party that a name or an id means."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields
from datetime import date

from sqlalchemy import Connection

from collector.names import NEAR_MISS, fold, nearness
from collector.reference.facts import Party
from db.connection import run

CURRENT_SINCE = date(2014, 1, 1)  # a party of ParlGov's with no page and no ballot since then is a former one
MOST_SUGGESTIONS = 3

PARTIES = f"""
SELECT {", ".join(field.name for field in fields(Party))},
       EXISTS (SELECT FROM core.pages p WHERE p.party_id = party.party_id AND role = 'party') AS is_followed,
       parlgov_id IS NULL OR origin = 'user' OR EXISTS (
           SELECT FROM core.votes v JOIN core.elections USING (election_id)
           WHERE v.party_id = party.party_id AND date >= %(since)s) AS is_recent
FROM core.parties party WHERE same_as IS NULL ORDER BY key
"""
NAMES = """
SELECT key, alias, main, a.origin = 'user' FROM core.party_aliases a JOIN core.parties USING (party_id)
UNION ALL
SELECT key, p.name, false, false FROM core.pages p JOIN core.parties USING (party_id)
WHERE p.name IS NOT NULL AND role = 'party'
"""


@dataclass(frozen=True)
class _Name:
    key: str
    text: str
    is_main: bool
    is_users: bool


class Directory:
    def __init__(self, conn: Connection, only: Collection[str] | None = None) -> None:
        """`only` restricts it to the parties with these keys."""
        self.parties: dict[str, Party] = {}
        self._followed: set[str] = set()
        self._current: set[str] = set()
        self._names: dict[str, dict[str, list[_Name]]] = defaultdict(lambda: defaultdict(list))
        for *values, is_followed, is_recent in run(conn, PARTIES, since=CURRENT_SINCE):
            party = Party(*values)
            if only is not None and party.key not in only:
                continue
            self.add(party, is_current=is_followed or is_recent)
            if is_followed:
                self._followed.add(party.key)
        for row in run(conn, NAMES):
            if row.key in self.parties:
                self._add_name(_Name(*row))
        self._links: dict[tuple[str, str], list[tuple[str, str | None]]] = defaultdict(list)
        links = "SELECT source, source_id, key, label FROM core.party_ids JOIN core.parties USING (party_id) ORDER BY 3"
        for source, source_id, key, label in run(conn, links):
            self._links[source, source_id].append((key, label))

    def add(self, party: Party, *, is_current: bool = True) -> Party:
        self.parties[party.key] = party
        if is_current:
            self._current.add(party.key)
        for name in party.names:
            self._add_name(_Name(party.key, name, is_main=True, is_users=False))
        return party

    def add_alias(self, party: Party, alias: str) -> None:
        self._add_name(_Name(party.key, alias, is_main=False, is_users=True))

    def _add_name(self, name: _Name) -> None:
        if folded := fold(name.text):
            self._names[self.parties[name.key].country][folded].append(name)

    def linked(self, source: str, source_id: str | None) -> Party | None:
        return next((party for party, _ in self.links(source, source_id)), None)

    def links(self, source: str, source_id: str | None) -> list[tuple[Party, str | None]]:
        """The parties that an outside id stands for, each with the label that the source gave it."""
        links = self._links.get((source, source_id or ""), [])
        return [(self.parties[key], label) for key, label in links if key in self.parties]

    def find(self, country: str, name: str | None, parlgov_id: str | None = None) -> Party | None:
        """By ParlGov's id, or else by any name or our key, in any letter case and with or without accents."""
        if parlgov_id:
            party = self.parties.get(parlgov_key(parlgov_id))
            if party and party.country != country:
                raise ValueError(f"ParlGov's id {parlgov_id} is {party.name} of {party.country}, not of {country}")
            return party
        text = name or ""
        matches = self._names[country].get(fold(text), [])
        if not matches:
            party = self.parties.get(text)
            return party if party and party.country == country else None
        preferences: list[Callable[[_Name], bool]] = [
            lambda match: match.is_users,
            lambda match: match.key in self._current,
            lambda match: match.text.casefold() == text.casefold(),
            lambda match: match.is_main,
            lambda match: match.key in self._followed,
            lambda match: match.text == self.parties[match.key].short_name,
        ]
        for is_preferred in preferences:
            matches = [match for match in matches if is_preferred(match)] or matches
        keys = sorted({match.key for match in matches})
        if len(keys) > 1:
            raise ambiguity(name, [self.parties[key] for key in keys])
        return self.parties[keys[0]]

    def current_namesakes(self, country: str, name: str) -> list[Party]:
        """All of today's parties that have this name."""
        keys = {match.key for match in self._names[country].get(fold(name), [])}
        return [self.parties[key] for key in sorted(keys & self._current)]

    def is_clearly_meant(self, party: Party, name: str) -> bool:
        """Whether it is the party's own name, an alias that the user gave it, or spelled as only this party's is."""
        matches = self._names[party.country][fold(name)]
        is_own = fold(name) in (fold(party.short_name), fold(party.name))
        is_users_alias = any(match.is_users and match.key == party.key for match in matches)
        spelled_alike = {match.key for match in matches if match.text.casefold() == name.casefold()}
        return is_own or is_users_alias or spelled_alike & self._current == {party.key}

    def suggest(self, country: str, name: str) -> list[str]:
        """The names of today's parties that this one may be a misspelling or a part of, nearest first."""
        wanted = fold(name)
        nearest: dict[str, tuple[float, str]] = {}
        for folded, matches in self._names[country].items():
            score = nearness(wanted, folded)
            for match in matches:
                is_stored = self.parties[match.key].party_id is not None
                if score >= NEAR_MISS and is_stored and match.key in self._current:
                    nearest[match.key] = max(nearest.get(match.key, (0, "")), (score, match.text))
        ranked = sorted(nearest.values(), reverse=True)
        return list(dict.fromkeys(text for _, text in ranked))[:MOST_SUGGESTIONS]

    def unknown(self, country: str, name: str | None) -> str:
        """The start of a message on a name that `find` does not know."""
        suggestions = " or ".join(map(repr, self.suggest(country, name or "")))
        return f"{country} has no party {name!r}" + (f" (did you mean {suggestions}?)" if suggestions else "")

    def create(
        self, country: str, name: str | None, parlgov_id: str | None = None, short_name: str | None = None
    ) -> Party:
        if not name or not fold(name):
            raise ValueError("a party that we do not know needs a name")
        if re.search(r"[\x00-\x1f\x7f]", name):
            raise ValueError(f"the name {name!r} has a control character; remove it")
        if parlgov_id:
            key = parlgov_key(parlgov_id)
            return self.add(Party(key, country, short_name or name, name, parlgov_id=int(key)))
        key = f"{country}-{fold(name).replace(' ', '-')}"
        return self.parties.get(key) or self.add(Party(key, country, short_name or name, name))


def ambiguity(name: str | None, parties: Iterable[Party]) -> ValueError:
    choices = ", ".join(f"{party.name} ({party.key})" for party in parties)
    return ValueError(f"{name!r} could be any of {choices}; write the id in brackets in its place")


def parlgov_key(text: str | None) -> str:
    """ParlGov's id without a spreadsheet's thousands sign or decimals."""
    digits = (text or "").replace(" ", "").removesuffix(".0").removesuffix(",0").replace(",", "")
    if not (digits.isascii() and digits.isdigit() and 0 < len(digits) <= 6):
        raise ValueError(f"ParlGov's id is {text!r}; give a whole number")
    return str(int(digits))
