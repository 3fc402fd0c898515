"""Models of one layer, over a made-up vocabulary."""

import io
from contextlib import redirect_stdout

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import BertConfig, BertForSequenceClassification, BertModel, PreTrainedTokenizerFast

from etl.text.compiling import compile_encoder
from tests.samples import TOPICS


def compile_here(source, target, adapter):
    """A new process would import PyTorch again. The tests of the default encoder start one."""
    with redirect_stdout(io.StringIO()):
        compile_encoder(source.folder(), target, adapter)


def save_small_models(folder):
    words = ["[PAD]", "[UNK]", *(word for own in TOPICS.values() for word in own)]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    shape = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    config = BertConfig(vocab_size=len(words), id2label={0: "calm", 1: "rude"}, **shape)
    torch.manual_seed(0)
    for name, kind in (("encoder", BertModel), ("classifier", BertForSequenceClassification)):
        kind(config).save_pretrained(folder / name)
        PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder / name)
    return folder
