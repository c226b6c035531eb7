"""Copy a source into the paper's architecture, which puts <e> markers around the mention."""

from collections.abc import Sequence
from typing import TypeVar

from ...ml.mention.features import Features
from ...ml.mention.items import TrainingItem
from ...ml.mention.marker import MarkerNetwork
from ...ml.mention.network import MentionNetwork
from ...training.mention_items import fine_tune
from ..workspace import Workspace
from .items import item_scores, unlabelled_items
from .stage_data import StageData
from .threshold_search import Thresholds

MentionNetworkT = TypeVar("MentionNetworkT", bound=MentionNetwork)

# The most contexts that the copy is trained on.
_MOST_CONTEXTS = 3000


def needs_marker_copy(workspace: Workspace) -> bool:
    """Whether the config asks for a kind of marker model that the source is not.

    workspace: The working folder, which has the config and the source.
    """
    network = workspace.source.network
    settings = workspace.settings.data
    if settings.architecture != "marker":
        return False
    reads_unwanted_tags = any(network.settings["features"]) and not settings.tags
    return reads_unwanted_tags or not isinstance(network, MarkerNetwork)


def without_tags(network: MentionNetworkT) -> MentionNetworkT:
    """Make a network read words alone, with no tags of the lexicon's cues and no layout.

    network: The network, which is changed and returned.
    """
    network.settings["features"] = [""] * len(network.settings["features"])
    network.features = Features(network.settings["features"], network.attributes)
    return network


def marker_copy(
    workspace: Workspace, data: StageData, from_notes: Sequence[TrainingItem]
) -> MarkerNetwork:
    """Train a marker model to give the source's labels.

    workspace: The working folder, which has the config and the source.
    data: Has the written examples, which are trained on with the source's labels too.
    from_notes: Contexts from the user's notes. Any labels that they have are not used.
    """
    source = workspace.source.network
    # A Hugging Face checkpoint has never read a tag, so it has nothing to unlearn.
    if isinstance(source, MarkerNetwork) and not source.encoder.features.any():
        return without_tags(source.clone())

    network = MarkerNetwork.from_encoder(source.encoder, seed=workspace.seed)
    written_rows = data.sample(data.written.training, _MOST_CONTEXTS)
    written_items = unlabelled_items(written_rows, workspace.lexicon, gate=True)
    items = data.sample([*from_notes, *written_items], _MOST_CONTEXTS)
    labelled = Thresholds(affirmed=0.5, negated=0.5).select(items, item_scores(source, items))
    if not workspace.settings.data.tags:
        without_tags(network)
        # With no features, only their own embeddings can make the markers stand out.
        network.encoder.module.backbone.get_input_embeddings().requires_grad_()
    fine_tune(
        network,
        labelled,
        epochs=2,
        batch_size=16,
        learn_rate=2e-4,
        seed=workspace.seed,
        title="Marker model",
    )
    return network
