"""Finding the party that a row of a user's file means."""

from collections import defaultdict

from sqlalchemy import Connection

from collector.names import fold
from collector.reference.parlgov import parlgov_key
from collector.reference.store import Party
from db.connection import run


class Directory:
    def __init__(self, conn: Connection) -> None:
        self.parties: dict[str, Party] = {}
        self._by_name: dict[tuple[str, str], set[str]] = defaultdict(set)
        for row in run(conn, f"SELECT {', '.join(Party.__dataclass_fields__)} FROM core.parties"):
            self.add(Party(*row))
        followed = run(conn, "SELECT key, country, p.name FROM core.pages p JOIN core.parties USING (party_id)").all()
        links = run(conn, "SELECT source, source_id, key FROM core.party_ids JOIN core.parties USING (party_id)")
        self._links = {(source, source_id): key for source, source_id, key in links}
        self._followed = {key for key, _, _ in followed}
        for key, country, name in followed:
            if name and (country, fold(name)) not in self._by_name:
                self._by_name[country, fold(name)].add(key)

    def add(self, party: Party) -> Party:
        self.parties[party.key] = party
        # ParlGov joins a party's successive names with a bar.
        for name in filter(None, (party.short_name, party.name, party.native_name)):
            for part in (name, *name.split("|")):
                self._by_name[party.country, fold(part)].add(party.key)
        return party

    def linked(self, source: str, source_id: str | None) -> Party | None:
        return self.parties.get(self._links.get((source, source_id), ""))

    def find(self, country: str, name: str | None, parlgov_id: str | None = None) -> Party | None:
        if parlgov_id:
            party = self.parties.get(parlgov_key(parlgov_id))
            if party and party.country != country:
                raise ValueError(f"ParlGov's id {parlgov_id} is {party.name} of {party.country}, not of {country}")
            return party
        keys = self._by_name.get((country, fold(name or "")), set())
        # Defunct parties often share a name with one that we follow.
        keys = keys & self._followed or keys
        if len(keys) > 1:
            choices = ", ".join(f"{self.parties[key].name} ({key})" for key in sorted(keys))
            raise ValueError(f"{name!r} could be any of {choices}; add a parlgov_id column")
        return self.parties[min(keys)] if keys else None

    def create(
        self, country: str, name: str | None, parlgov_id: str | None = None, short_name: str | None = None
    ) -> Party:
        if not name or not fold(name):
            raise ValueError("a party that we do not know needs a name")
        key = parlgov_key(parlgov_id) if parlgov_id else f"{country}-{fold(name).replace(' ', '-')}"
        return self.parties.get(key) or self.add(
            Party(key, country, short_name or name, name, parlgov_id=int(key) if parlgov_id else None)
        )
