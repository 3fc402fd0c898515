"""Texts to vectors, with ONNX Runtime and int8 weights."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from db.errors import BarometerError
from etl.text.source import MOST_CHARACTERS, MOST_TOKENS, Source

Vectors = NDArray[np.float32]


class Encoder:
    """With an `adapter`, the encoder as etl.text.tuning has tuned it."""

    def __init__(self, source: Source, adapter: Path | None = None) -> None:
        folder = _compiled(source, adapter)
        self.fingerprint = (folder / "fingerprint").read_text()  # of the weights before any tuning
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._tokenizer.no_padding()
        self._tokens = np.load(folder / "tokens.npy", mmap_mode="r")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / "encoder.onnx", options, ["CPUExecutionProvider"])

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors.

        Each core takes one text at a time. Batches of equal length are 5% faster, but int8 scales a batch as a whole,
        so a text's scores would depend on its neighbours in the file.
        """
        encodings = self._tokenizer.encode_batch_fast([text[:MOST_CHARACTERS] for text in texts])
        with ThreadPoolExecutor(os.cpu_count()) as cores:
            rows = list(cores.map(self._encode_one, (one.ids for one in encodings)))
        return unit(np.array(rows, np.float32).reshape(len(texts), self._session.get_outputs()[0].shape[1]))

    def _encode_one(self, ids: list[int]) -> Vectors:
        vector: Vectors = self._session.run(None, {"tokens": self._tokens[ids][None].astype(np.float32)})[0][0]
        return vector


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return scaled


def _compiled(source: Source, adapter: Path | None) -> Path:
    local = sorted(Path(source.name).glob("*.*")) if Path(source.name).is_dir() else []
    identity = repr([source.name, [(path.name, path.stat().st_mtime_ns) for path in local], onnxruntime.__version__])
    recipe = Path(__file__).with_name("compiling.py").read_bytes() + (adapter.read_bytes() if adapter else b"")
    target = source.cache / hashlib.sha256(identity.encode() + recipe).hexdigest()
    if target.exists():
        return target
    source.cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=source.cache) as draft:
        result = Path(draft) / "result"
        result.mkdir()
        _compile(source, result, adapter)
        if not target.exists():
            result.rename(target)
    return target


def _compile(source: Source, target: Path, adapter: Path | None) -> None:
    """In a process of its own: only this step needs PyTorch and its memory."""
    command = [sys.executable, "-P", "-m", "etl.text.compiling", source.folder(), target, adapter or ""]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2][:300]
        raise BarometerError(f"The encoder {source.name} could not be prepared ({cause}). Name a BERT-like model.")
