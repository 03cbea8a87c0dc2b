"""Loading a transformer and its tokenizer, and refusing any that would give wrong vectors."""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import SafetensorError
from torch import nn

from dissensus.data import DissensusError
from dissensus.data.wording import listing
from dissensus.models.encoders import EncoderId, check_files, has_all_settings, unavailable
from dissensus.models.sentence_config import SentenceConfig

WEIGHTS_OPTIONS: dict[str, Any] = {
    "use_safetensors": True,
    "dtype": torch.float32,
    "use_kernels": False,  # or it may fetch code from the hub, and run it
    "output_loading_info": True,
}


class Pretrained(NamedTuple):
    """The parts of an encoder. The first two are from the transformers library."""

    transformer: Any
    tokenizer: Any
    config: SentenceConfig


def load_pretrained(encoder: EncoderId, *, legacy: bool = False) -> Pretrained:
    """Load from this machine. Only if something is amiss, ask the hub for what is missing.

    Args:
        encoder: which one.
        legacy: leave its `SentenceConfig` unread, as format 1 did.
    """
    local = Path(encoder.name).is_dir()
    if not local:
        with suppress(Exception):  # transformers and the hub raise many kinds
            return _load(encoder, legacy=legacy, offline=True)
    try:
        return _load(encoder, legacy=legacy, offline=local)
    except DissensusError:
        raise
    except Exception as error:
        raise unavailable(encoder.name) from error


def load_classifier(model: EncoderId) -> tuple[Any, Any]:
    """A text classifier and its tokenizer, under the same rules as an encoder."""
    import transformers  # slow to import

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    local = Path(model.name).is_dir()
    options: dict[str, Any] = {
        "revision": None if local else model.revision,
        "trust_remote_code": False,
    }
    try:
        check_files(model, offline=local)
        network, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            model.name, **WEIGHTS_OPTIONS, **options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(model.name, **options)
    except DissensusError:
        raise
    except Exception as error:  # transformers and the hub raise many kinds
        raise DissensusError(
            f'Can\'t load the classifier "{model.name}". It needs safetensors weights and a '
            "tokenizer, and the network the first time."
        ) from error
    if missing := sorted(report["missing_keys"]):
        raise DissensusError(
            f'The classifier "{model.name}" lacks weights ({listing(missing, most=3)}), so its '
            "answers would be random."
        )
    _check_tokenizer(model, tokenizer, network)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    network.config.pad_token_id = tokenizer.pad_token_id
    return network, tokenizer


def text_reader(transformer: Any) -> nn.Module:
    """The part that reads text: all of it, or the first half of a model such as T5 or BART."""
    # A T5 that was saved without its decoder denies `is_encoder_decoder`, yet loads with one.
    has_decoder = "decoder_input_ids" in inspect.signature(type(transformer).forward).parameters
    return transformer.get_encoder() if has_decoder else transformer


def _load(encoder: EncoderId, *, legacy: bool, offline: bool) -> Pretrained:
    import transformers  # slow to import, and not needed when every text is cached

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        folder = check_files(encoder, offline=offline)
    except LocalEntryNotFoundError as error:
        raise _refused(encoder, "its download is incomplete") from error
    if not (legacy or has_all_settings(encoder)):
        raise _refused(encoder, "its download may be incomplete")
    config = SentenceConfig() if legacy else SentenceConfig.read(folder)
    options: dict[str, Any] = {
        "revision": None if Path(encoder.name).is_dir() else encoder.revision,
        "local_files_only": offline,
        "trust_remote_code": False,
    }
    try:
        transformer, report = transformers.AutoModel.from_pretrained(
            encoder.name, **WEIGHTS_OPTIONS, **options
        )
    except SafetensorError as error:
        raise _refused(encoder, "its weights are cut short or damaged") from error
    _check_weights(encoder, transformer, sorted(report["missing_keys"]))
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(encoder.name, **options)
    except Exception as error:  # transformers raises many kinds
        raise _refused(encoder, "its tokenizer is missing or damaged") from error
    _check_tokenizer(encoder, tokenizer, transformer)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return Pretrained(transformer, tokenizer, config)


def _check_tokenizer(encoder: EncoderId, tokenizer: Any, transformer: Any) -> None:
    """Without its files, transformers builds a tokenizer of special tokens and at most a space."""
    words = len(tokenizer) - len(tokenizer.get_added_vocab())
    if words <= 1:
        raise _refused(encoder, "its tokenizer is missing, so every word would be unknown")
    known = getattr(transformer.config, "vocab_size", None)
    if known and words > known:
        raise _refused(encoder, "its tokenizer has more words than its weights")


@torch.no_grad()
def _check_weights(encoder: EncoderId, transformer: Any, missing: list[str]) -> None:
    """Transformers makes up the weights that it can't find. That matters if they are used.

    So read a few tokens with NaN in their place. A pooler or a decoder leaves no trace.
    """
    weights = transformer.state_dict()
    made_up = {name: weights[name].clone() for name in missing if weights[name].is_floating_point()}
    for name in made_up:
        weights[name].fill_(torch.nan)
    tokens = torch.arange(8).view(1, -1)
    try:
        output = text_reader(transformer)(
            input_ids=tokens, attention_mask=torch.ones_like(tokens), output_hidden_states=True
        )
        states = torch.stack([*output.hidden_states, output.last_hidden_state])
    except Exception as error:  # each kind of model fails in its own way
        raise DissensusError(
            f'The encoder "{encoder.name}" is a {transformer.config.model_type} model, which '
            "doesn't give a vector for each token of a text in each layer. Choose another."
        ) from error
    if not states.isfinite().all():
        lacking = f"it lacks weights ({listing(missing, most=3)}), which would be random"
        raise _refused(encoder, lacking if missing else "its weights are not all numbers")
    for name, value in made_up.items():
        weights[name].copy_(value)


def _refused(encoder: EncoderId, cause: str) -> DissensusError:
    remedy = "Copy all its files into that folder again."
    if not Path(encoder.name).is_dir():
        remedy = "Try again when huggingface.co can be reached, or give a folder that holds it."
    return DissensusError(f'Can\'t load the encoder "{encoder.name}": {cause}. {remedy}')
