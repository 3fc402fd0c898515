"""Running a fit or a validation: storing its results, printing them, and writing its report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import polars as pl
from sqlalchemy import Connection

from barometer.output import print_frame, print_table, say
from barometer.service import Service
from db.errors import InputError
from db.simulation import is_simulated
from etl.estimate.definition import Model
from etl.estimate.registry import add_model, chosen_models
from etl.estimate.studies import anchoring, paper_method, poll_fitting, records
from etl.estimate.studies.poll_validation import validate_against_polls
from etl.estimate.studies.polled_weeks import USUAL_SPAN_DAYS, PolledWeeks
from etl.estimate.studies.summary import summarise
from etl.estimate.studies.training_data import QUIET_DAYS, Choice, Data, Material, chosen_elections
from etl.estimate.studies.validation import validate
from web import reports
from web import reports_wording as wording

PRINTED = ["country", "date", "target", "model", "headline", "predicted", "actual"]


@dataclass(frozen=True)
class Options:
    choice: Choice
    data: Data | None
    against_polls: bool
    days_before: int | None
    report: Path | None
    as_json: bool

    def __str__(self) -> str:
        if self.against_polls:
            what = f"against polls, with changes over {self.days_before or USUAL_SPAN_DAYS} days"
        else:
            what = f"{' and '.join(self.choice.types)} elections, {self.days_before or QUIET_DAYS} days before"
        if self.data:
            what += f", from {self.data}"
        return f"{what}, {self.choice.describe()}"


@dataclass
class _Study:
    conn: Connection
    study_id: int
    material: Material
    options: Options
    report: reports.Report

    def polled_weeks(self) -> PolledWeeks:
        return PolledWeeks(self.material, self.options.choice, self.options.days_before or USUAL_SPAN_DAYS)

    def elections(self) -> tuple[pl.DataFrame, Data]:
        data = self.options.data or self.material.kinds_of_data[-1]
        return chosen_elections(self.material.reference, self.options.choice), data

    def fit_as_the_paper(self, name: str, target: str, pair: Sequence[str], windows: Sequence[int]) -> list[Model]:
        elections, data = self.elections()
        found = paper_method.search(name, target, elections, self.material, data, pair, windows or paper_method.WINDOWS)
        records.store_candidates(self.conn, self.study_id, target, found.candidates)
        self.report.verdicts.append(wording.search_verdict(target, found.candidates, found.mean_rmse))
        self.report.sections += reports.search_sections(target, found.candidates, found.indices, found.lasso)
        return [found.model] if found.model else []

    def fit_anchored(self, name: str, target: str) -> list[Model]:
        elections, data = self.elections()
        model, candidates, anchor_rmse = anchoring.search(name, target, elections, self.material, data)
        records.store_candidates(self.conn, self.study_id, target, candidates)
        self.report.verdicts.append(wording.anchored_verdict(target, model.formula, model.rmse, anchor_rmse))
        self.report.sections.append(reports.Section(f"{target}: rolling forward", table=candidates))
        return [model]

    def fit_against_polls(
        self, name: str, target: str, weeks: PolledWeeks, features: Sequence[str], windows: Sequence[int]
    ) -> list[Model]:
        found = poll_fitting.search(name, target, weeks, features, windows)
        records.store_candidates(self.conn, self.study_id, target, found.candidates)
        weight = "has earned a weight" if any(model.support for model in found.models) else "has earned no weight"
        self.report.verdicts += [
            f"Engagement {weight} in the headline of {target}.",
            *wording.poll_verdicts(found.summary),
        ]
        self.report.sections += reports.poll_fit_sections(target, found.summary, found.candidates)
        return found.models


def fit_and_report(
    service: Service,
    name: str,
    targets: Sequence[str],
    options: Options,
    features: Sequence[str],
    windows: Sequence[int],
    *,
    anchored: bool,
) -> bool:
    """Returns whether each target got a model."""
    method = ["anchored"] if anchored else []
    method += features
    method += [f"window {days}" for days in windows]
    command = f"fit {name}: {', '.join([str(options), *method])}"
    models: list[Model] = []
    with _study(service, f"Fit {name}", command, "fit", options) as study:
        weeks = study.polled_weeks() if options.against_polls else None
        for target in targets:
            if weeks:
                models += study.fit_against_polls(f"{name}-{target}", target, weeks, features, windows)
            elif anchored:
                models += study.fit_anchored(f"{name}-{target}", target)
            else:
                models += study.fit_as_the_paper(f"{name}-{target}", target, features, windows)
        for model in models:
            add_model(study.conn, model, service.clock.now())
            text = f"{model.formula}. {model.provenance} {model.rmse_method}"
            study.report.sections.append(reports.Section(f"The model {model.name}", text))
    rows = [[m.name, m.version, m.target, m.formula, m.window_days, m.rmse, m.margin] for m in models]
    print_table(
        ["model", "version", "target", "formula", "window_days", "rmse", "margin"], rows, as_json=options.as_json
    )
    is_complete = {model.target for model in models} == set(targets)
    if not is_complete:
        say("The report says why each candidate was dropped. --features fits one regardless.")
    if models:
        say(
            f"Score it with `barometer validate --model {models[0].name}`, and run it with `barometer models activate`."
        )
    return is_complete


def validate_and_report(service: Service, names: Sequence[str], options: Options, *, summary_only: bool) -> None:
    with _study(service, "Validation", f"validate: {options}", "validation", options) as study:
        entries = chosen_models(study.conn, service.settings.position_set, names)
        if options.against_polls:
            scores, summary = validate_against_polls(study.polled_weeks(), entries)
            study.report.verdicts = wording.poll_verdicts(summary)
            study.report.sections = reports.poll_sections(scores, summary)
        else:
            kinds = [options.data] if options.data else study.material.kinds_of_data
            scores = validate(study.material, entries, options.choice, kinds, options.days_before or QUIET_DAYS)
            summary = summarise(scores)
            study.report.verdicts = wording.election_verdicts(summary)
            study.report.sections = reports.validation_sections(scores, summary)
            for row in summary.to_dicts():
                say(wording.model_line(row))
        records.store_scores(study.conn, study.study_id, scores)
    print_frame(summary if summary_only else scores.select(PRINTED), as_json=options.as_json)


@contextmanager
def _study(service: Service, title: str, command: str, file_stem: str, options: Options) -> Iterator[_Study]:
    """Nothing is stored unless the report could be written too."""
    if options.report and (options.report.is_dir() or not options.report.parent.is_dir()):
        raise InputError(f"Cannot write {options.report}: it is a folder, or its folder is missing. Choose another.")
    now = service.clock.now()
    position_set = service.settings.position_set
    with service.engine.begin() as conn:
        study_id = records.open_study(conn, command, position_set, now)
        report = reports.Report(
            title + (" on SIMULATED data" if is_simulated(conn) else ""),
            f"Study {study_id} of {now:%Y-%m-%d %H:%M} UTC, with the position set {position_set}. Options: {command}.",
        )
        yield _Study(conn, study_id, Material(conn, position_set, now), options, report)
        path = options.report or _unused_name(f"{file_stem}-report")
        path.write_text(report.render(), "utf-8")
    for verdict in report.verdicts:
        say(verdict)
    say(f"The report is in {path}.")


def _unused_name(stem: str) -> Path:
    names = (f"{stem}-{number}.html" if number > 1 else f"{stem}.html" for number in count(1))
    return next(Path(name) for name in names if not Path(name).exists())
