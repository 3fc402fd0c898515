"""Trains the built-in opinion model anew from the folder of public labelled sets. It takes 35 minutes on two cores."""

import shutil
import sys
from pathlib import Path

from barometer.opinion_models import print_card, train_model
from barometer.settings import Settings
from barometer.texts import encoder_source
from etl.opinion.card import BUILTIN
from scripts.opinion_labels import read_labels

if __name__ == "__main__":
    draft = BUILTIN.with_name("draft")
    print_card(train_model(read_labels(Path(sys.argv[1])), encoder_source(Settings()), draft, tune=True), as_json=False)
    shutil.rmtree(BUILTIN)
    draft.rename(BUILTIN)
