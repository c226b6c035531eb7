"""The rows and the cut encoder from which the multilingual model is built."""

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from spacy_negnap import NegnapError, cli
from spacy_negnap.formats.jsonl import save_jsonl
from spacy_negnap.lang import languages
from spacy_negnap.ml.encoder.onnx_graph import WORDS
from spacy_negnap.ml.mention.one_pass import OnePassNetwork
from spacy_negnap.recipes.mention_data.multilingual import LanguageSources
from spacy_negnap.recipes.multilingual_encoder import cut_network

PIECES = {"▁nó": -3, "▁no": -5, "▁No": -6, "▁Não": -7, "▁боль": -2, "▁zebra": -20, "▁kissa": -6}
PIECES |= dict.fromkeys("▁abdeiknorsz", -10)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unigram")
    vocabulary = [(text, 0) for text in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
    tokenizer = Tokenizer(models.Unigram([*vocabulary, *PIECES.items()], 3, False))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    wrapped = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", unk_token="<unk>", mask_token="<mask>"
    )
    wrapped.save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        num_hidden_layers=3,
        hidden_size=8,
        intermediate_size=8,
        num_attention_heads=2,
        vocab_size=32,
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


def embedded(network, text):
    return network.encoder.tensors[f"backbone.{WORDS}"][network.encoder.wordpieces(text).ids]


def test_a_cut_encoder_keeps_the_embeddings_that_the_texts_need(source, tmp_path):
    save_jsonl(tmp_path / "rows.jsonl", [{"text": "no Não zebra", "language": "pt"}])
    settings = [f"--encoder={source}", "--layers=2", "--pieces=15", f"--output={tmp_path}/cut"]
    assert cli.main(["model", "cut", str(tmp_path / "rows.jsonl"), *settings]) == 0
    whole = OnePassNetwork.from_pretrained(source)
    cut = OnePassNetwork.from_disk(tmp_path / "cut")
    assert np.array_equal(embedded(cut, "NÓ nao zebra"), embedded(whole, "no Não zebra"))
    assert np.array_equal(embedded(cut, "ƙ"), embedded(whole, "k"))
    assert cut.encoder.wordpieces.token_id("▁боль") is None
    assert cut.encoder.wordpieces.token_id("▁kissa") is None
    assert len(cut.encoder.module.backbone.encoder.layer) == 2
    assert cut.settings["languages"] == ["pt"]


def test_only_a_unigram_tokenizer_can_be_cut(tiny_bert):
    with pytest.raises(NegnapError, match="no unigram tokenizer"):
        cut_network(str(tiny_bert), [], layers=1, pieces=10)


# One example in 25 leaves some languages with no affirmed sentence to lengthen another with.
@pytest.mark.parametrize("step", [12, 25])
def test_rows_have_every_language_and_sound_offsets(root, tmp_path, step):
    for path in (root / "assets/languages").glob("*/*.txt"):
        lines = path.read_text("utf8").splitlines(keepends=True)
        copy = tmp_path / path.parent.name / path.name
        copy.parent.mkdir(exist_ok=True)
        copy.write_text("".join(lines if path.stem == "terms" else lines[1::step]), "utf8")
    rows = []
    for folder in sorted(tmp_path.iterdir()):
        sources = LanguageSources(folder, seed=0)
        rows += sources.train(copies=2)
        rows += sources.mends(copies=2)
        rows += sources.mostly_negation(copies=1)
    # A row whose cues were replaced by English words is read with the English lexicon.
    assert {row["language"] for row in rows} | {"en"} == set(languages())
    assert any(span.get("family") for row in rows for span in row["spans"])
    for row in rows:
        for span in row["spans"]:
            mention = row["text"][span["start"] : span["end"]]
            assert mention and mention == mention.strip()
