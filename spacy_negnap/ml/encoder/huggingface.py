"""The one module that imports transformers. That takes seconds, so import this one lazily."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers

from ...errors import NegnapError
from .wordpieces import Wordpieces

# On short texts PyTorch's fused attention is no faster, and its CPU backward pass is far slower.
_ATTENTION = "eager"
# RoBERTa keeps two positions for padding.
_RESERVED_POSITIONS = 2
_UNSAVED_SETTINGS = (
    "transformers_version",
    "dtype",
    "torch_dtype",
    "name_or_path",
    "architectures",
)
# A program for users that converts pickled weights. It loads them with the checkpoint's own class,
# since any other would drop the head, or add one of random weights.
_CONVERT = (
    "import sys, transformers as t; old, new = sys.argv[1:]; "
    "names = t.AutoConfig.from_pretrained(old).architectures or ['AutoModel']; "
    "getattr(t, names[0]).from_pretrained(old).save_pretrained(new); "
    "t.AutoTokenizer.from_pretrained(old).save_pretrained(new)"
)


def load_checkpoint(name: str, *, classifies: bool) -> tuple[Any, Wordpieces, dict[str, Any]]:
    """Load a Hugging Face checkpoint. Pickled weights are refused.

    name: Its folder, or its name on the hub.
    classifies: Whether to keep its head for sequence classification, or add one.
    RETURNS: The backbone, its tokenizer, and the settings of an `Encoder`.
    """
    tokenizer, backbone, missing_weights = _from_pretrained(name, classifies)
    if not tokenizer.is_fast:
        raise NegnapError(f"The encoder {name!r} has no fast tokenizer. Add a tokenizer.json.")
    wordpieces = _wordpieces_of(tokenizer)
    positions = getattr(backbone.config, "max_position_embeddings", 512) - _RESERVED_POSITIONS
    body = f"{backbone.base_model_prefix}."
    lacks_head = any(not weight.startswith(body) for weight in missing_weights)
    _drop_unused_pooler(backbone, classifies)
    settings = {
        "width": backbone.config.hidden_size,
        "embedding_width": backbone.get_input_embeddings().embedding_dim,
        "max_length": min(positions, tokenizer.model_max_length),
        "classifies": classifies,
        "came_with_head": classifies and not lacks_head,
        "pad_id": wordpieces.pad_id,
        "mask_id": wordpieces.mask_id,
    }
    return backbone.float(), wordpieces, settings


def _from_pretrained(name: str, classifies: bool) -> tuple[Any, Any, list[str]]:
    """The tokenizer, the model, and the names of the weights that the checkpoint lacked."""
    tokenizer = None
    try:
        with _quiet():
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            backbone, info = _auto_class(classifies).from_pretrained(
                name, use_safetensors=True, output_loading_info=True, attn_implementation=_ATTENTION
            )
    except (OSError, ValueError) as error:
        if tokenizer is None and not Path(name).exists():
            raise NegnapError(
                f"{name}: there is no such folder, and no model of that name could be had from "
                "the Hugging Face hub. Check the spelling."
            ) from error
        raise NegnapError(
            f"Cannot load the encoder {name!r}: {error}\nGive a folder "
            "with config.json, a tokenizer and model.safetensors. Pickled weights (.bin) are "
            "never loaded. If you trust them, convert them and give the new folder:\n"
            f'python -c "{_CONVERT}" CHECKPOINT NEW_FOLDER'
        ) from error
    return tokenizer, backbone, list(info["missing_keys"])


def _wordpieces_of(tokenizer: Any) -> Wordpieces:
    pad_id = tokenizer.pad_token_id or 0
    mask_choices = (tokenizer.mask_token_id, tokenizer.unk_token_id, pad_id)
    mask_id = next(token_id for token_id in mask_choices if token_id is not None)
    return Wordpieces(tokenizer.backend_tokenizer.to_str(), pad_id, mask_id)


def build_backbone(config: dict[str, Any], *, classifies: bool) -> Any:
    """Build a backbone with random weights.

    config: Its configuration, as `describe` gave it.
    classifies: Whether it has a head for sequence classification.
    """
    with _quiet():
        settings = transformers.AutoConfig.for_model(**config)
        backbone = _auto_class(classifies).from_config(settings, attn_implementation=_ATTENTION)
    _drop_unused_pooler(backbone, classifies)
    return backbone.float()


def describe(backbone: Any) -> dict[str, Any]:
    """A backbone's configuration in JSON values, less the path that it was loaded from.

    backbone: A Hugging Face model.
    """
    config = json.loads(backbone.config.to_json_string(use_diff=False))
    return {
        name: value
        for name, value in config.items()
        if not name.startswith("_") and name not in _UNSAVED_SETTINGS
    }


def grow_vocabulary(backbone: Any, size: int) -> None:
    """Add random word embeddings for new tokens.

    backbone: A Hugging Face model, which is changed in place.
    size: The least number of embeddings that it is to have.
    """
    if backbone.get_input_embeddings().num_embeddings < size:
        with _quiet():
            backbone.resize_token_embeddings(size, mean_resizing=False)


def _auto_class(classifies: bool) -> Any:
    return transformers.AutoModelForSequenceClassification if classifies else transformers.AutoModel


def _drop_unused_pooler(backbone: Any, classifies: bool) -> None:
    if not classifies and backbone.config.model_type in ("bert", "roberta", "xlm-roberta"):
        backbone.pooler = None


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide reports about heads that are new or unused on purpose, and about retries."""
    loggers = [logging.getLogger(name) for name in ("transformers", "huggingface_hub")]
    levels = {logger: logger.level for logger in loggers}
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
