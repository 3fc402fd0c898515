"""Fine-tuning the encoder's top layers. The change is a low-rank adapter (Hu et al. 2021) of about a megabyte."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup
from transformers.utils import logging

from etl.text.source import MOST_CHARACTERS, MOST_TOKENS, Source

RANK = 8
BATCH = 32
BATCHES_SORTED_TOGETHER = 20  # texts of like length waste little on padding
LEARNING_RATE = 1.5e-3

Loss = Callable[[torch.Tensor, NDArray[np.int64]], torch.Tensor]  # of some texts' vectors, and their row numbers


def tune(
    source: Source,
    texts: Sequence[str],
    layers: int,
    head: Iterable[torch.Tensor],
    loss: Loss,
    target: Path,
    progress: Callable[[int, int], None],
) -> None:
    """One pass over the texts, which trains `head` along with the adapter. The adapter is saved to `target`."""
    logging.disable_progress_bar()
    torch.manual_seed(0)
    folder = source.folder()
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModel.from_pretrained(folder, use_safetensors=True).requires_grad_(False).eval()
    adapter = _attach_adapter(model, layers)
    batches = _batches([len(text) for text in texts])
    optimizer = torch.optim.AdamW([*adapter.values(), *head], LEARNING_RATE)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 20, len(batches))
    for done, rows in enumerate(batches, 1):
        chosen = [texts[row][:MOST_CHARACTERS] for row in rows]
        tokens = tokenizer(chosen, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt")
        mask = tokens["attention_mask"].unsqueeze(2)
        torch.autograd.backward(loss((model(**tokens).last_hidden_state * mask).sum(1) / mask.sum(1), rows))
        torch.nn.utils.clip_grad_norm_(adapter.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        progress(done, len(batches))
    arrays = {name: weights.detach().half().numpy() for name, weights in adapter.items()}
    np.savez_compressed(target, allow_pickle=False, **arrays)


def _attach_adapter(model: torch.nn.Module, layers: int) -> dict[str, torch.Tensor]:
    def add(down: torch.Tensor, up: torch.Tensor, _: object, given: list[torch.Tensor], output: torch.Tensor) -> object:
        return output + given[0] @ down.T @ up.T

    adapter: dict[str, torch.Tensor] = {}
    for number, layer in list(model.get_submodule("encoder.layer").named_children())[-layers:]:
        for name, part in layer.named_modules(prefix=f"encoder.layer.{number}"):
            if isinstance(part, torch.nn.Linear):
                down = (torch.randn(RANK, part.in_features) / part.in_features**0.5).requires_grad_()
                up = torch.zeros(part.out_features, RANK, requires_grad=True)
                part.register_forward_hook(partial(add, down, up))
                adapter |= {f"{name}.down": down, f"{name}.up": up}
    return adapter


def _batches(lengths: Sequence[int]) -> list[NDArray[np.int64]]:
    rng = np.random.default_rng(0)
    size = BATCH * BATCHES_SORTED_TOGETHER
    order = rng.permutation(len(lengths))
    batches = []
    for start in range(0, len(order), size):
        rows = np.array(sorted(order[start : start + size], key=lambda row: lengths[row]))
        batches += [rows[at : at + BATCH] for at in range(0, len(rows), BATCH)]
    return [batches[number] for number in rng.permutation(len(batches))]
