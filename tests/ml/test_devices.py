"""Each network trains and predicts on a simulated GPU, which `conftest.py` describes."""

from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
import torch
from thinc.api import Adam, Config, CupyOps, MPSOps, NumpyOps, get_current_ops, set_current_ops
from thinc.compat import has_gpu

from spacy_negnap import NegnapError, NegnapWarning
from spacy_negnap.adapt.gated_network import as_packaged
from spacy_negnap.cli import main
from spacy_negnap.ml import devices
from spacy_negnap.ml.encoder.onnx_graph import WORDS
from spacy_negnap.ml.mention.network import MentionNetwork
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.pipeline.scope_docs import sentence_to_doc
from spacy_negnap.training import loop
from spacy_negnap.training.mention_reader import row_to_example
from spacy_negnap.types import NegationCells, Sentence

pytestmark = pytest.mark.filterwarnings("ignore:.*untrained")
TWO_CUES = [("No rash, denies pain but has fever.", [(3, 7), (16, 20), (29, 34)])]


def last_pipe(nlp):
    return nlp.get_pipe(nlp.pipe_names[-1])


def trains(nlp, examples, gpu):
    """Takes two steps, and checks that they moved the weights and ran on the device."""
    pipe = last_pipe(nlp)
    nlp.initialize(lambda: examples)
    _, before = pipe.network.describe()
    for _ in range(2):
        nlp.update(examples, sgd=Adam(0.001, grad_clip=1.0))
    _, after = pipe.network.describe()
    assert any(not np.array_equal(before[name], after[name]) for name in before)
    assert {p.device.type for p in pipe.network.parameters().values()} == {"mps"}
    gpu.calls = 0


def classifier(root, config, encoder):
    path = root / "configs" / f"{config}.cfg"
    settings = spacy.util.load_config(path, overrides={"vars.encoder": str(encoder)})
    return spacy.util.load_model_from_config(settings, auto_fill=True)


@pytest.mark.parametrize("config", ["classifier", "marker", "listener"])
def test_a_classifier_trains_and_predicts(config, root, tiny_bert, toy_rows, gpu):
    nlp = classifier(root, config, tiny_bert)
    trains(nlp, [row_to_example(nlp, row) for row in toy_rows[:4]], gpu)
    (found,) = last_pipe(nlp).assess(TWO_CUES)
    assert gpu.calls
    assert 0 < found[0].score < 1


def test_the_bundled_models_predict_as_on_the_cpu(request):
    def results():
        nlp = spacy.blank("en")
        (found,) = nlp.add_pipe("negation_classifier").assess(TWO_CUES)
        (negation,) = nlp.add_pipe("negation_scope")(nlp.make_doc("I did not ring."))._.negations
        return [mention.negated for mention in found], [span.text for span in negation.scope]

    on_cpu = results()
    gpu = request.getfixturevalue("gpu")
    assert results() == on_cpu
    assert gpu.calls


def scope_pipeline(model):
    nlp = spacy.blank("en")
    for word in ("no", "tea"):
        nlp.vocab.set_vector(word, np.ones(4, "float32"))
    cues = "given" if "BiLSTM" in model["@architectures"] else "model"
    nlp.add_pipe("negation_scope", config={"model": model, "cues": cues})
    sentences = [
        Sentence(["No", "tea", "."], [NegationCells({0: "No"}, {1: "tea"})], ["DT", "NN", "."]),
        Sentence(["Tea", "."], [], ["NN", "."]),
    ]
    docs = [sentence_to_doc(nlp.vocab, sentence) for sentence in sentences]
    return nlp, [spacy.training.Example(doc.copy(), doc) for doc in docs]


@pytest.mark.parametrize("decoder", ["crf", "tokens"])
@pytest.mark.parametrize("kind", ["ScopeTransformer", "OnePassScope"])
def test_a_scope_transformer_trains_and_predicts(kind, decoder, tiny_bert, gpu):
    model = {"@architectures": f"spacy_negnap.{kind}.v1", "name": str(tiny_bert)}
    nlp, examples = scope_pipeline(model | {"decoder": decoder})
    trains(nlp, examples, gpu)
    nlp("No tea.")
    nlp.get_pipe("negation_scope").cues = "given"
    (negation,) = nlp(examples[0].predicted)._.negations
    assert [span.text for span in negation.cue] == ["No"]
    assert gpu.calls


def test_the_bilstm_trains_and_predicts_with_no_autocast(gpu, monkeypatch):
    model = {"@architectures": "spacy_negnap.ScopeBiLSTM.v1", "width": 8, "cnn_init": True}
    nlp, examples = scope_pipeline(model)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: pytest.fail("float16 in the LSTM"))
    trains(nlp, examples, gpu)
    (negation,) = nlp(examples[0].predicted)._.negations
    assert [span.text for span in negation.cue] == ["No"]
    assert gpu.calls


@pytest.fixture
def on_gpu(gpu, tmp_path, monkeypatch):
    """Runs a command that starts on the CPU with `--gpu-id 0`, and gives where it trained."""
    trained_on = set()
    make_optimizer = loop.make_optimizer

    def recording(groups, **settings):
        trained_on.update(p.device.type for group in groups for p in group["params"])
        return make_optimizer(groups, **settings)

    def run(command):
        set_current_ops(NumpyOps())
        trained_on.clear()
        gpu.calls = 0
        assert main([*command.split(), "--gpu-id", "0"]) == 0
        return trained_on

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loop, "make_optimizer", recording)
    monkeypatch.setattr(devices, "require_gpu", lambda gpu_id: set_current_ops(MPSOps()))
    return run


def test_the_gpu_reaches_every_step_of_adapting(root, tiny_bert, toy_rows, gpu, on_gpu):
    srsly.write_jsonl("rows.jsonl", toy_rows)
    small = {
        "data.sentences": 20,
        "pretraining.replay": 8,
        "search.sentences": 10,
        "self_training.replay": 8,
        "self_training.agreement": None,
        "self_training.blends": [],
        "corrections.replay": 8,
        "corrections.epochs": 1,
    }
    Config().from_disk(root / "configs/adapt.cfg", overrides=small).to_disk("small.cfg")
    # Labels that differ from the source's, so that there is something to correct.
    fixes = [
        {**row, "spans": [span | {"negated": False} for span in row["spans"]]}
        for row in toy_rows[:9]
    ]
    srsly.write_jsonl("fixes.jsonl", fixes)
    quickly = "--epochs 5 --batch-size 16 --candidates 1 --learn-rate 0.004"
    for command in (
        f"model train rows.jsonl {quickly} --output a --encoder {tiny_bert}",
        "calibrate a rows.jsonl --int8 --output b",
        "adapt inputs --notes rows.jsonl --source b --config small.cfg --labelled fixes.jsonl",
    ):
        assert main(command.split()) == 0
    assert on_gpu("adapt questions") == set()
    assert gpu.calls
    for step in ("pretrain", "search", "self-train", "report"):
        assert on_gpu(f"adapt {step}") == {"mps"}, step
    adapted = load_classifier("work/adapt/model").network
    trained = as_packaged(MentionNetwork.from_disk(Path("work/adapt/self-trained")).to("mps"))
    for network in (adapted, trained):
        assert network.encoder.tensors[f"backbone.{WORDS}"].dtype.name == "int8"


def test_the_gpu_reaches_the_teaching_of_a_student(root, toy_rows, on_gpu):
    nlp = spacy.blank("en")
    with_student = {"model": {"encoder": str(root / "tests/stored/network-2/network")}}
    (found,) = nlp.add_pipe("negation_classifier", config=with_student).assess(TWO_CUES)
    nlp.to_disk("source")
    # Too few notes to pre-train on, so only the answer is learned from.
    srsly.write_jsonl("rows.jsonl", toy_rows[:5])
    correction = {"start": 3, "end": 7, "negated": not found[0].negated}
    srsly.write_jsonl("fix.jsonl", [{"text": TWO_CUES[0][0], "spans": [correction]}])
    small = {"corrections.epochs": 1, "corrections.replay": 8}
    Config().from_disk(root / "configs/adapt.cfg", overrides=small).to_disk("small.cfg")
    given = "--notes rows.jsonl --source source --config small.cfg --labelled fix.jsonl"
    assert main(["adapt", "inputs", *given.split()]) == 0
    assert on_gpu("adapt report") == {"mps"}
    assert MentionNetwork.from_disk(Path("work/adapt/corrected")).student is not None


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda there: there + torch.ones(2), "same device"),
        (lambda there: torch.nn.Linear(2, 2)(there), "same device"),
        (lambda there: torch.ones(2)[there.long()], "same device"),
        (lambda there: np.asarray(there[:1] * 2), "to numpy"),
        (lambda there: there.double(), "float64"),
        (lambda there: torch.as_tensor(np.ones(2), device=there.device), "float64"),
    ],
)
def test_the_simulation_refuses_what_a_gpu_refuses(gpu, mistake, message):
    with pytest.raises((RuntimeError, TypeError), match=message):
        mistake(torch.ones(2, device="mps"))


def test_it_catches_a_layer_left_behind_and_foreach(root, tiny_bert, toy_rows, gpu):
    nlp = classifier(root, "classifier", tiny_bert)
    examples = [row_to_example(nlp, row) for row in toy_rows[:4]]
    nlp.initialize(lambda: examples)
    nlp.update(examples, sgd=False)
    network = nlp.get_pipe("negation_classifier").network
    with pytest.raises(RuntimeError, match="foreach"):
        torch.nn.utils.clip_grad_norm_(network.parameters().values(), 1.0, foreach=True)
    network.module.cpu()
    with pytest.raises(RuntimeError, match="same device"):
        nlp.update(examples)


@pytest.mark.skipif(has_gpu, reason="there is a GPU")
@pytest.mark.parametrize(
    ("cuda", "advice"),
    [("12.8", "install cupy-cuda12x"), ("13.0", "install cupy-cuda13x"), (None, "a CUDA build")],
)
def test_the_error_names_the_cupy_that_fits_pytorch(cuda, advice, monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", cuda)
    with pytest.raises(NegnapError, match=advice) as raised:
        devices.use_gpu(99)
    assert "spacy[" not in str(raised.value)


class OnCuda:
    """Stands for a CuPy array, which a CPU build of PyTorch cannot read."""

    def __init__(self, values):
        self._values = np.asarray(values, "float32")

    def __array__(self, dtype=None, copy=None):
        return self._values

    def __dlpack__(self, **settings):
        raise AssertionError("Torch not compiled with CUDA enabled")


class StandInCupyOps(CupyOps):
    def asarray1f(self, values):
        return OnCuda(values)


@pytest.fixture
def cupy_alone(monkeypatch):
    """A call that does as `spacy.prefer_gpu` where CuPy has a GPU and PyTorch is a CPU build."""

    def current_device():
        raise AssertionError("Torch not compiled with CUDA enabled")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "current_device", current_device)
    before = get_current_ops()
    yield lambda gpu_id=0: set_current_ops(StandInCupyOps())
    set_current_ops(before)


def test_gpu_id_is_refused_if_only_cupy_has_the_gpu(cupy_alone, monkeypatch, capsys):
    monkeypatch.setattr(devices, "require_gpu", cupy_alone)
    assert main(["adapt", "pretrain", "--gpu-id", "0"]) == 1
    assert "Install a build of PyTorch for your driver's CUDA" in capsys.readouterr().err
    assert devices.default_device() == "cpu"
    assert not isinstance(get_current_ops(), CupyOps)


def test_models_run_on_the_cpu_if_only_cupy_has_the_gpu(root, tiny_bert, toy_rows, cupy_alone):
    nlp = spacy.blank("en")
    untrained = classifier(root, "classifier", tiny_bert)
    pipe = untrained.get_pipe("negation_classifier")
    examples = [row_to_example(untrained, row) for row in toy_rows[:4]]
    untrained.initialize(lambda: examples)
    bundled = nlp.add_pipe("negation_classifier")
    cupy_alone()
    with pytest.warns(NegnapWarning, match="run on the CPU"):
        (found,) = bundled.assess(TWO_CUES)
    assert [mention.negated for mention in found] == [True, True, False]

    pipe.model.ops = get_current_ops()
    pipe.update(examples, sgd=None)
    assert any(p.grad is not None and p.grad.any() for p in pipe.network.parameters().values())
