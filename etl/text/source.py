"""Which encoder to use, and where its files are."""

from dataclasses import dataclass
from pathlib import Path

from db.errors import BarometerError, InputError

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MOST_TOKENS = 128  # the default encoder was trained on no more
# Of a long text, only so much is handed to the tokenizer. It is more than those tokens can hold.
MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class Source:
    name: str  # on Hugging Face, or a folder
    cache: Path  # for its compiled forms

    def folder(self) -> Path:
        return model_folder(self.name)


def model_folder(name: str) -> Path:
    """Downloads the model unless `name` is a folder. Only safetensors are taken, which cannot hold code."""
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return Path(name)
    if name.startswith(("/", ".", "~")):
        raise InputError(f"The model's folder {name} does not exist.")
    try:
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.model", "*.txt"]))
    except (OSError, ValueError) as error:
        raise BarometerError(
            f"The model {name} could not be downloaded from Hugging Face ({type(error).__name__}). "
            "Check its name and the network, or name a folder that holds it."
        ) from None
