"""Turning the names in a user's table into parties, and saying at once all that is wrong with them."""

from collector.reference.directory import Directory, ambiguity
from collector.reference.facts import Facts, Party
from collector.tables.chunks import ROW
from collector.tables.table import Row


class Naming:
    """Gathers the file's `problems`, and `notes` on each choice that the user may not expect."""

    def __init__(self, directory: Directory, facts: Facts, *, add_parties: bool) -> None:
        self.directory = directory
        self.facts = facts
        self.add_parties = add_parties
        self.countries = {party.country for party in directory.parties.values()}
        self.problems: list[tuple[int, str]] = []
        self.notes: list[str] = []

    def find(self, country: str, name: str | None, parlgov_id: str | None = None) -> Party | None:
        party = self.directory.find(country, name, parlgov_id)
        if party is None or parlgov_id or party.party_id is None:
            return party
        namesakes = self.directory.current_namesakes(country, name or "")
        others = [other for other in namesakes if other.key != party.key]
        is_only_short_name = [other for other in namesakes if other.short_name == name] == [party]
        if others and not self.directory.is_clearly_meant(party, name or ""):
            raise ambiguity(name, [party, *others])
        if others and not is_only_short_name:
            passed_over = " or ".join(f"{other.name} ({other.key})" for other in others)
            self.note(f"{country} {name}: taken to be {party.name} ({party.key}), and not {passed_over}")
        elif party not in namesakes and name != party.key:
            self.note(f"{country} {name}: taken to be the former party {party.name} ({party.key})")
        return party

    def create(self, country: str, name: str | None, parlgov_id: str | None, *, remedy: str | None = None) -> Party:
        """A name that is near a known one is more likely a slip than a new party. With a `remedy`, any name is."""
        is_near = bool(self.directory.suggest(country, name or "")) and not parlgov_id
        unknown = self.directory.unknown(country, name)
        if (is_near or remedy) and not self.add_parties and name:
            raise ValueError(f"{unknown}; correct the name, {remedy or 'or pass --add-parties if it is a new party'}")
        party = self.directory.create(country, name, parlgov_id)
        self.facts.parties[party.key] = party
        self.note(f"{unknown}, so it is added" if is_near else f"{country} {party.name}: unmatched, so a new party")
        return party

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def complain(self, row: Row, error: ValueError) -> None:
        self.problems.append((row[ROW], str(error)))
