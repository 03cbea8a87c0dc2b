import hashlib
import json
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from dissensus import DissensusError
from dissensus.models.card import LAYERS, LONGEST_TEXT
from dissensus.models.embeddings import TextVectors
from dissensus.models.encoders import EncoderId, encoder_files, identify
from dissensus.models.neural import encoder as encoder_module
from dissensus.models.neural.encoder import Encoder, Passage
from dissensus.models.sentence_config import FLAG_OF_MODE, SentenceConfig
from tests.helpers import write_encoder

WORDS = [f"w{number}" for number in range(400)]
SHORT, LONG = "w1 w2 w3 w4 w5", " ".join(WORDS[:301])
WIDTH, COMMIT = 16, "a" * 40


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"), [*WORDS, "query"], WIDTH)


@pytest.fixture
def folder(original, tmp_path):
    return Path(shutil.copytree(original, tmp_path / "encoder"))


def load(folder, **options):
    return Encoder(identify(str(folder)), **options).eval()


def vectors(encoder, *passages):
    places, found = zip(*encoder.embed([Passage(*each) for each in passages]), strict=True)
    return np.concatenate(found)[np.argsort(np.concatenate(places))]


@torch.no_grad()
def states(encoder, *texts, layer=-1, reader=None, **options):
    """Tokens × dimensions, straight from transformers."""
    tokens = encoder.tokenizer(*texts, return_tensors="pt", **options)
    output = (reader or encoder.transformer)(**tokens, output_hidden_states=True)
    return output.hidden_states[layer][0].numpy()


def words_of(encoder, *passage):
    (windows,) = encoder.tokenize([Passage(*passage)])
    return [encoder.tokenizer.convert_ids_to_tokens(window[0].tolist()) for window in windows]


def declare(folder, prompt=None, path="1_Pooling", **pooling):
    """Write what sentence-transformers would."""
    kinds = {"": "Transformer", path: "Pooling", "2_Dense": "Dense", "3_Normalize": "Normalize"}
    modules = [{"path": p, "type": f"sentence_transformers.models.{k}"} for p, k in kinds.items()]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / path).mkdir(exist_ok=True)
    (folder / path / "config.json").write_text(json.dumps(pooling))
    prompts = {"prompts": {"a": "w9 ", "b": prompt}, "default_prompt_name": prompt and "b"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))


def drop_weights(folder, part):
    weights = load_file(folder / "model.safetensors")
    kept = {name: value.clone() for name, value in weights.items() if part not in name}
    assert len(kept) < len(weights)
    save_file(kept, folder / "model.safetensors")


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


FAULTS = {
    "tokenizer is missing, so": lambda f: [path.unlink() for path in f.glob("tokenizer*")],
    "every word would be unknown": lambda f: (f / "tokenizer.json").unlink(),
    "tokenizer is missing or damaged": lambda f: halve(f / "tokenizer.json"),
    r"lacks weights.*layer\.0\.output\.dense": lambda f: drop_weights(f, "0.output.dense"),
    "weights are cut short": lambda f: halve(f / "model.safetensors"),
    "lacks 1_Pooling/config.json": lambda f: [declare(f), shutil.rmtree(f / "1_Pooling")],
    'pools by "median"': lambda f: declare(f, pooling_mode="median"),
    "modules.json is damaged": lambda f: declare(f, path="../outside"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_broken_encoder_is_refused_and_caches_nothing(cause, folder, tmp_path):
    FAULTS[cause](folder)
    embed = TextVectors(identify(str(folder)), tmp_path / "cache")
    with pytest.raises(DissensusError, match=cause):
        embed([SHORT])
    assert embed._frozen.cache.get([SHORT]) == {}


def test_a_missing_pooler_changes_nothing(folder, original):
    drop_weights(folder, "pooler")
    encoder = load(folder)
    assert np.array_equal(vectors(encoder, [SHORT]), vectors(load(original), [SHORT]))
    assert all(weights.isfinite().all() for weights in encoder.parameters())


def test_no_kernels_are_fetched(original):
    assert not load(original).transformer.use_kernels


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """A model in the hub's cache, with the hub switched off. `folder` holds the hub's own copy."""
    declare(folder, pooling_mode="cls")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    return Path(shutil.copytree(folder, tmp_path / "hub/models--some--model/snapshots" / COMMIT))


def list_files(folder, snapshot):
    """Leave the list of files that a download begins with."""
    from huggingface_hub._tree_cache import TreeCacheEntry, write_tree_cache

    names = [path.relative_to(folder).as_posix() for path in encoder_files(folder)]
    entries = dict.fromkeys(names, TreeCacheEntry(size=1, blob_id=COMMIT))
    write_tree_cache(str(snapshot.parents[1]), COMMIT, entries)


@pytest.mark.parametrize("lost", ["tokenizer.json", "tokenizer_config.json", "modules.json"])
def test_an_interrupted_download_is_finished_or_refused(lost, hub, folder, monkeypatch):
    list_files(folder, hub)
    (hub / lost).unlink()
    with pytest.raises(DissensusError, match="its download is incomplete"):
        Encoder(EncoderId("some/model", COMMIT))
    download = huggingface_hub.snapshot_download

    def reachable(*arguments, local_files_only, **options):
        if not local_files_only:
            shutil.copy(folder / lost, hub)
        return download(*arguments, local_files_only=True, **options)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", reachable)
    found = vectors(Encoder(EncoderId("some/model", COMMIT)), [SHORT])
    assert np.array_equal(found, vectors(load(folder), [SHORT]))


def test_without_the_hubs_list_the_pooling_is_not_guessed(hub):
    (hub / "modules.json").unlink()
    with pytest.raises(DissensusError, match="download may be incomplete"):
        Encoder(EncoderId("some/model", COMMIT))
    assert vectors(Encoder(EncoderId("some/model", COMMIT), legacy=True), [SHORT]).shape == (1, 16)


POOLINGS = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(0),
    "mean": lambda tokens: tokens.mean(0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}


@pytest.mark.parametrize("mode", FLAG_OF_MODE)
def test_the_declared_pooling_decides_the_last_layer(mode, folder):
    declare(folder, **{FLAG_OF_MODE[mode]: True})
    encoder = load(folder)
    blocks = vectors(encoder, [SHORT], [f"{SHORT} w6"])[0].reshape(LAYERS, WIDTH)  # with padding
    assert blocks[-1] == pytest.approx(POOLINGS[mode](states(encoder, SHORT)), abs=1e-5)
    assert blocks[0] == pytest.approx(states(encoder, SHORT, layer=0).mean(0), abs=1e-5)


def test_several_poolings_are_joined_in_their_order(folder):
    declare(folder, pooling_mode=["mean", "cls"])
    tokens = states(load(folder), SHORT)
    (found,) = TextVectors(identify(str(folder)))([SHORT])
    assert found == pytest.approx([*tokens.mean(0), *tokens[0]], abs=1e-5)


@pytest.mark.parametrize(("include", "first"), [(True, 0), (False, 3)])
def test_the_default_prompt_starts_every_window(include, first, folder):
    declare(folder, "query w0 ", include_prompt=include)
    encoder = load(folder)
    expected = states(encoder, f"query w0 {SHORT}")[first:].mean(0)
    assert vectors(encoder, [SHORT])[0, -WIDTH:] == pytest.approx(expected, abs=1e-5)
    assert [words[:3] for words in words_of(encoder, LONG)] == [["[CLS]", "query", "w0"]] * 3


def test_declarations_are_saved(folder, tmp_path):
    declare(folder, "query ", pooling_mode="max", include_prompt=False)
    (folder / "sentence_bert_config.json").write_text('{"do_lower_case": true}')
    load(folder).save(tmp_path / "saved")
    saved = load(tmp_path / "saved")
    assert saved.config == SentenceConfig(("max",), "query ", include_prompt=False, lower_case=True)
    assert np.array_equal(vectors(saved, [SHORT]), vectors(load(folder), [SHORT]))


def test_the_pooling_counts_in_a_folders_identity(folder):
    declare(folder, pooling_mode="cls")
    pinned = identify(str(folder))
    declare(folder, pooling_mode="max")
    with pytest.raises(DissensusError, match="has changed"):
        Encoder(pinned)


def test_format_1_keeps_its_hash_and_its_reading(folder):
    declare(folder, "query ", pooling_mode="cls")
    files = sorted(path for path in folder.iterdir() if path.is_file())
    digests = b"".join(hashlib.sha256(path.read_bytes()).digest() for path in files)
    encoder = Encoder(EncoderId(str(folder), hashlib.sha256(digests).hexdigest()[:40]), legacy=True)
    found = vectors(encoder, [LONG])[0]
    assert found == pytest.approx(states(encoder, " ".join(WORDS[:126])).mean(0), abs=1e-6)


@pytest.mark.slow
def test_declarations_travel_with_an_exported_run(tiny_encoder, train, workspace, small, tmp_path):
    folder = Path(shutil.copytree(tiny_encoder, tmp_path / "declaring"))
    declare(folder, "thanks ", pooling_mode="max")
    run = train("majority", encoder=str(folder), fine_tune=True, epochs=1, batch_size=128)
    posts = small.items.head(3).assign(text=["thanks", "you muppet", "thanks you"])
    expected = run.model.probabilities(posts)
    workspace.runs.export(run.name, tmp_path / "run.dissensus")
    shutil.rmtree(folder)
    loaded = workspace.runs.load(tmp_path / "run.dissensus", "again")
    model = loaded.model
    assert model.probabilities(posts) == pytest.approx(expected, abs=1e-6)
    declared = SentenceConfig(("max",), "thanks ")
    assert model.member(0).features.encoder.config == Encoder(loaded.encoder).config == declared


def test_a_long_text_is_the_mean_of_all_its_windows_tokens(original):
    encoder = load(original)
    pieces = WORDS[:101], WORDS[101:201], WORDS[201:301]
    assert words_of(encoder, LONG) == [["[CLS]", *piece, "[SEP]"] for piece in pieces]
    tokens = np.concatenate([states(encoder, " ".join(piece)) for piece in pieces])
    found = vectors(encoder, [SHORT], [LONG], [""])[:, -WIDTH:]
    expected = [states(encoder, SHORT).mean(0), tokens.mean(0), states(encoder, "").mean(0)]
    assert np.allclose(found, expected, atol=1e-6)
    assert [len(words_of(encoder, " ".join(WORDS[:n]))) for n in (126, 127)] == [1, 2]


def test_reading_stops_at_the_longest_text(original):
    encoder, filler = load(original), "w1 " * (LONGEST_TEXT // 3 - 1)
    assert words_of(encoder, filler + "w222 w3")[-1][-3:] == ["w1", "w222", "[SEP]"]


def test_a_pair_reads_all_of_the_text_and_the_start_of_the_context(original):
    encoder, context = load(original), WORDS[:99:-1]  # its window is only 128 tokens
    windows = words_of(encoder, LONG, " ".join(context))
    assert {tuple(words[:64]) for words in windows} == {("[CLS]", *context[:62], "[SEP]")}
    assert [word for words in windows for word in words[64:-1]] == WORDS[:301]
    cut = states(encoder, LONG, SHORT, truncation="only_first", max_length=128).mean(0)
    assert vectors(encoder, [SHORT, LONG])[0, -WIDTH:] == pytest.approx(cut, abs=1e-6)


def test_long_posts_keep_no_activations_and_get_the_same_gradients(original, monkeypatch):
    encoder = load(original).train()
    batch = encoder.batch(encoder.tokenize([Passage(f"{LONG} " * 14), Passage(SHORT)]))

    def learn():
        kept = []
        torch.manual_seed(0)
        with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t) or t, lambda t: t):
            loss = encoder(batch).square().sum()
        (gradient,) = torch.autograd.grad(loss, encoder.transformer.get_input_embeddings().weight)
        return sum(tensor.nbytes for tensor in kept), gradient

    memory, gradient = learn()
    monkeypatch.setattr(encoder_module, "MOST_TOKENS_WITH_ACTIVATIONS", 10**9)
    usual_memory, usual_gradient = learn()
    assert memory < usual_memory / 50
    assert torch.allclose(gradient, usual_gradient, atol=1e-6)


def replace_model(folder, kind, model_class=transformers.AutoModel, **sizes):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(WORDS) + 6, **sizes)
    getattr(model_class, "from_config", model_class)(config).save_pretrained(folder)
    names = ["input_ids", "attention_mask"]
    transformers.BertTokenizer.from_pretrained(
        folder, model_input_names=names, padding_side="left"
    ).save_pretrained(folder)


T5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_heads": 2}
BERT = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
OTHER_MODELS = {
    "t5": T5,
    "bart": {"d_model": 16, "encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 16},
    "xlnet": {"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 16},
    "gpt2": {"n_embd": 16, "n_layer": 2, "n_head": 2},
} | dict.fromkeys(encoder_module.TAKE_A_FULL_MASK, BERT)


@pytest.mark.parametrize("kind", OTHER_MODELS)
def test_other_architectures_read_a_padded_text_as_they_read_it_alone(kind, folder):
    replace_model(folder, kind, **OTHER_MODELS[kind])
    encoder = load(folder)
    reader = encoder.transformer.encoder if kind in ("t5", "bart") else None
    found = vectors(encoder, [SHORT], [f"{SHORT} w6"], [LONG])[0, -WIDTH:]
    assert found == pytest.approx(states(encoder, SHORT, reader=reader).mean(0), abs=1e-5)


def test_a_t5_needs_no_decoder(folder):
    replace_model(folder, "t5", transformers.T5EncoderModel, **T5)
    encoder, half = load(folder), transformers.T5EncoderModel.from_pretrained(folder)
    expected = states(encoder, SHORT, reader=half).mean(0)
    assert vectors(encoder, [SHORT])[0, -WIDTH:] == pytest.approx(expected, abs=1e-5)


def test_a_model_that_reads_no_text_is_refused_by_name(folder):
    replace_model(folder, "vit", image_size=16, **BERT)
    with pytest.raises(DissensusError, match="is a vit model"):
        load(folder)


def test_packed_weights_give_the_same_vectors(tiny_encoder):
    encoder = Encoder(identify(tiny_encoder)).eval()
    passages = [
        Passage("you are all nice people"),
        Passage("you are all idiots"),
        Passage("no", "a"),
    ]
    with torch.inference_mode():
        batch = encoder.batch(encoder.tokenize(passages))
        before = encoder(batch)
        encoder.pack()
        assert encoder(batch) == pytest.approx(before, abs=1e-5)
