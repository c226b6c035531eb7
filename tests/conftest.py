import csv
import os
import re
import shlex
import subprocess
import sys
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import pytest
import spacy

from spacy_negnap.cli import main
from spacy_negnap.formats.markup import parse_markup
from spacy_negnap.formats.spacy_docs import row_to_doc
from spacy_negnap.formats.starsem import format_starsem
from spacy_negnap.types import NegationCells, Sentence

ROOT = Path(__file__).parent.parent
FINDINGS = ["fever", "cough", "rash", "nausea", "edema", "wheeze", "pain", "headache"]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """Find a file among the corpora, which are not part of the repository.

    A name such as "data/negex" starts from the folder that NEGNAP_SHARED names. Without that
    variable it starts from ../shared, or else from the clone, where `negnap fetch` writes data/.
    """
    named = os.environ.get("NEGNAP_SHARED")
    folders = [Path(named)] if named else [ROOT.parent / "shared", ROOT]

    def find(name):
        for folder in folders:
            if (folder / name).exists():
                return folder / name
        pytest.skip(f"{name} is absent: run `negnap fetch`, or set NEGNAP_SHARED to its folder")

    return find


@pytest.fixture(scope="session")
def python():
    """Run Python in a new process. `path` is its PYTHONPATH, and `check` asserts its success."""

    def run(*arguments, cwd=None, path=None, check=True):
        env = dict(os.environ)
        if path:
            env["PYTHONPATH"] = str(path)
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def marked_doc():
    """A Doc whose entities are the mentions of some markup."""

    def make(nlp, markup):
        doc = row_to_doc(nlp, parse_markup(markup))
        doc.ents = doc.spans.pop("mentions")
        return doc

    return make


@pytest.fixture(scope="session")
def bundled():
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_classifier")
    return nlp


@pytest.fixture(scope="session")
def toy_rows():
    """Rows that a tiny model learns in seconds. Every affirmed mention is near a cue too."""
    frames = ["«No» {-%s} but has {+%s}.", "Has {+%s} and «denies» {-%s}."]
    return [parse_markup(frame % pair) for pair in permutations(FINDINGS, 2) for frame in frames]


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A random two-layer BERT with the bundled model's tokenizer."""
    import torch
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    folder = tmp_path_factory.mktemp("tiny-bert")
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(ROOT / "spacy_negnap/models/classifier/tokenizer.json"),
        pad_token="[PAD]",
        unk_token="[UNK]",
        mask_token="[MASK]",
        cls_token="[CLS]",
        sep_token="[SEP]",
        model_max_length=512,
    )
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        num_hidden_layers=2, hidden_size=32, intermediate_size=64, num_attention_heads=2
    )
    BertModel(config).save_pretrained(folder)
    return folder


def roberta_tokenizer(texts):
    """A byte-level tokenizer that is trained on some texts, and has the two mention markers."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
    )
    bpe.train_from_iterator(texts, trainer)
    bpe.post_processor = processors.RobertaProcessing(
        ("</s>", 2), ("<s>", 0), add_prefix_space=False
    )
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=bpe,
        model_max_length=128,
        bos_token="<s>",
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
        mask_token="<mask>",
    )
    tokenizer.add_tokens(["<e>", "</e>"])
    return tokenizer


def with_markers(text, span):
    """The text with <e> and </e> around a mention and the space before it."""
    start, end = span["start"], span["end"]
    return f"{text[: start - 1]}<e> {text[start:end]}</e>{text[end:]}"


@pytest.fixture(scope="session")
def semeval_checkpoint(tmp_path_factory, toy_rows):
    """A tiny RoBERTa of the SemEval-2021 source model's shape, trained without our code."""
    import torch
    from transformers import RobertaConfig, RobertaForSequenceClassification

    folder = tmp_path_factory.mktemp("semeval")
    tokenizer = roberta_tokenizer([row["text"] for row in toy_rows])
    torch.manual_seed(0)
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_attention_heads=2,
        num_hidden_layers=2,
        max_position_embeddings=130,
        id2label={0: "-1", 1: "1"},
    )
    model = RobertaForSequenceClassification(config)
    texts = [with_markers(row["text"], span) for row in toy_rows for span in row["spans"]]
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    labels = torch.tensor([int(span["negated"]) for row in toy_rows for span in row["spans"]])
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    for _ in range(60):
        model(**batch, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


# word:roles, where c1 is the cue of negation 1, s1 its scope, e1 its event, and | splits an affix.
STORY = [
    "She:s1 did:s1 not:c1 ring:s1e1 the:s1 bell:s1 , but he waited .",
    "The:s1 room:s1 was:s1 un:c1|tidy:s1e1 .",
    "It:s1 was:s1 neither:c1 red:s1 nor:c1 green:s1 .",
    "No:c1 , thank you .",
    "He:s1 stood up and spoke:s1 help:s1|less:c1|ly .",
    "I:s1 do:s1 not:c1 say:s1e1 that:s1 he:s1s2 never:s1c2 came:s1s2e2 .",
    "The dog ran under the table .",
    "We had tea in the garden .",
]


def marked(text, number=0):
    """Parse a line in the notation of STORY into a sentence with its negations."""
    words = []
    # By the negation's number and then by role, the piece of each word that has the role.
    cells = {}
    for index, item in enumerate(text.split()):
        word = ""
        for part in item.split("|"):
            piece, _, roles = part.partition(":")
            word += piece
            for role, negation in re.findall(r"(\w)(\d)", roles):
                by_role = cells.setdefault(negation, {"c": {}, "s": {}, "e": {}})
                by_role[role][index] = piece
        words.append(word)
    negations = [
        NegationCells(by_role["c"], by_role["s"], by_role["e"])
        for _, by_role in sorted(cells.items())
    ]
    tags = ["NN" if word.isalpha() else "." for word in words]
    return Sentence(words, negations, tags, document="story", number=str(number))


@pytest.fixture(scope="session", name="marked")
def marked_fixture():
    return marked


@pytest.fixture(scope="session")
def story():
    return [marked(text, number) for number, text in enumerate(STORY)]


@pytest.fixture(scope="session")
def story_file(story, tmp_path_factory):
    path = tmp_path_factory.mktemp("story") / "story.txt"
    path.write_text(format_starsem(story))
    return path


@pytest.fixture(scope="session")
def scope_nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_scope")
    return nlp


@pytest.fixture(scope="session")
def small_encoder(story, tmp_path_factory):
    """A folder with an untrained one-layer BERT that knows the story's words."""
    import torch
    import transformers
    from tokenizers.implementations import BertWordPieceTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    words = sorted({word.lower() for sentence in story for word in sentence.words})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    vocab = {piece: index for index, piece in enumerate(pieces)}
    BertWordPieceTokenizer(vocab).save(str(folder / "tokenizer.json"))
    tokenizer = transformers.BertTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(vocab),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def small_vectors(story, tmp_path_factory):
    """A pipeline made by `spacy init vectors` from a GloVe-style text file."""
    import numpy
    from spacy.training.initialize import convert_vectors

    folder = tmp_path_factory.mktemp("vectors")
    words = sorted({word.lower() for sentence in story for word in sentence.words})
    rows = numpy.random.default_rng(0).normal(size=(len(words), 12))
    lines = [" ".join([word, *map(str, row)]) for word, row in zip(words, rows, strict=True)]
    (folder / "glove.txt").write_text("\n".join([f"{len(words)} 12", *lines]))
    nlp = spacy.blank("en")
    convert_vectors(nlp, folder / "glove.txt", truncate=0, prune=0, name="small")
    nlp.to_disk(folder / "pipeline")
    return str(folder / "pipeline")


NOTES = (
    'note_id,text\r\n007,"Denies fever.\r\nShe has a cough."\r\n008,\r\n009,Feels well.\r\n'
    "010,😀 No rash.\r\n"
)


@pytest.fixture
def negnap(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with notes.csv and terms.txt, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    Path("notes.csv").write_bytes(NOTES.encode())
    Path("terms.txt").write_text("fever\tSYMPTOM\ncough\tSYMPTOM\nrash\n")

    def run(command, status=0):
        returned = main(shlex.split(command))
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return run


@pytest.fixture
def table():
    """A CSV file's rows, as dicts."""

    def read(name):
        with open(name, encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


class Block(NamedTuple):
    """A fenced block in the manual. tests/docs/test_examples.py explains how to write one.

    language: The word after the fence, such as "python" or "sh".
    title: The name of the file that the block shows, or None.
    text: What the block holds.
    output: What the page says that the block prints, or None.
    section: The nearest heading above the block.
    test: The test file that runs the block, or None if the block is marked as untested.
    """

    language: str
    title: str | None
    text: str
    output: str | None
    section: str
    test: Path | None

    @property
    def lines(self):
        """The lines of a shell block, with continued lines joined."""
        return self.text.replace("\\\n", "").splitlines()


HEADING_OR_BLOCK = re.compile(
    r"""
      ^\#+[ ](?P<heading>[^\n]+)
    | (?:^<!--[ ](?:(?P<untested>untested)|test:[ ](?P<test>\S+))[ ]-->\n)?
      ^```(?P<language>\w+)(?:[ ]title="(?P<title>[^"]+)")?\n(?P<text>.*?)^```\n
      (?:\n```(?:text|json)\n(?P<output>.*?)^```\n)?
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


@pytest.fixture(scope="session")
def blocks_of():
    """Reads a page's blocks: all of them, or only those that the given test file is to run."""

    def read(page, test_file=None):
        blocks = []
        section = ""
        for match in HEADING_OR_BLOCK.finditer((ROOT / page).read_text("utf-8")):
            if match["heading"]:
                section = match["heading"]
                continue
            test = ROOT / (match["test"] or "tests/docs/test_examples.py")
            if match["untested"]:
                test = None
            if test_file is None or test == Path(test_file):
                parts = match.group("language", "title", "text", "output")
                blocks.append(Block(*parts, section, test))
        return blocks

    return read


class Guide:
    """Steps through a page's `negnap` commands, for a test that has work to do between them."""

    def __init__(self, blocks, test_file, negnap):
        self._negnap = negnap
        self._files = {block.title: block.text for block in blocks if block.title}
        self.commands = []
        for block in blocks:
            if block.test == test_file:
                self.commands += block.lines

    def save(self, *names):
        """Write files that the page shows."""
        for name in names:
            Path(name).write_text(self._files[name], "utf-8")

    def run(self, url=""):
        """Run the next command. `url` stands for the page's database."""
        command = self.commands.pop(0).removeprefix("negnap ")
        # A command may reach only the database that the test has started.
        assert "://" not in command
        return self._negnap(command.replace("$NOTES_DB", url))


@pytest.fixture
def guide(blocks_of, negnap, request):
    return lambda name: Guide(blocks_of(f"docs/{name}"), request.path, negnap)
