"""The paper's architecture, taught by a source that has another."""

from collections.abc import Sequence
from typing import TypeVar

from ...ml.mention.features import Features
from ...ml.mention.items import TrainingItem
from ...ml.mention.marker import MarkerNetwork
from ...ml.mention.network import MentionNetwork
from ...training.mention_items import fine_tune
from ..workspace import Run
from .items import item_scores, unlabelled_items
from .stage_data import Material
from .threshold_search import Thresholds

NetworkT = TypeVar("NetworkT", bound=MentionNetwork)

_WRITTEN_TEXTS = 3000


def needs_marker_copy(run: Run) -> bool:
    """Whether the config asks for a marker model that the source is not."""
    network, settings = run.source.network, run.settings.data
    if settings.architecture != "marker":
        return False
    reads_unwanted_tags = any(network.settings["features"]) and not settings.tags
    return reads_unwanted_tags or not isinstance(network, MarkerNetwork)


def without_tags(network: NetworkT) -> NetworkT:
    """Its encoder then reads words alone, with no tags of the lexicon and no layout."""
    network.settings["features"] = [""] * len(network.settings["features"])
    network.features = Features(network.settings["features"], network.attributes)
    return network


def marker_copy(run: Run, material: Material, from_notes: Sequence[TrainingItem]) -> MarkerNetwork:
    """A marker model that has learned the source's labels for `from_notes` and our examples."""
    source = run.source.network
    # A Hugging Face checkpoint has never read a tag, so it has nothing to unlearn.
    if isinstance(source, MarkerNetwork) and not source.encoder.features.any():
        return without_tags(source.clone())
    network = MarkerNetwork.from_encoder(source.encoder, seed=run.seed)
    written = unlabelled_items(
        material.sample(material.written, _WRITTEN_TEXTS), run.lexicon, gate=True
    )
    items = material.sample([*from_notes, *written], _WRITTEN_TEXTS)
    taught = Thresholds(0.5, 0.5).select(items, item_scores(source, items))
    settings = {"epochs": 2, "batch_size": 16, "learn_rate": 2e-4, "seed": run.seed}
    if not run.settings.data.tags:
        # With no features, only their own embeddings can make the markers stand out.
        without_tags(network).encoder.module.backbone.get_input_embeddings().requires_grad_()
    fine_tune(network, taught, title="Marker model", **settings)
    return network
