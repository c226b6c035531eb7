"""Find the answers that a model still contradicts, for the report."""

from typing import NamedTuple

from ..formats.rows import gold_labels
from ..text.contexts import Context
from .changes import describe_labels
from .gated_network import GatedNetwork
from .mentions import MentionInContext, mentions_of, rows_of
from .workspace import Workspace


class Contradiction(NamedTuple):
    """An answer that the model does not give.

    mention: The answered mention.
    answered: The user's labels in a few words, such as "historical".
    said: The model's labels in a few words.
    is_disputed: Whether other answers about the same sentence agree with the model, so that no
        model could give them all.
    """

    mention: MentionInContext
    answered: str
    said: str
    is_disputed: bool


def find_contradictions(workspace: Workspace, model: GatedNetwork) -> list[Contradiction]:
    """Run a model on the answers that were trained on, and list those that it gets wrong.

    workspace: The working folder, which has the answers.
    model: The model to check. Labels of an attribute that it lacks are ignored.
    """
    mentions = mentions_of(workspace.without_gold(workspace.answers), workspace.lexicon)
    attributes = [name for name in workspace.attributes if name in model.network.attributes]
    all_given: set[tuple[Context, str, bool]] = set()
    for mention in mentions:
        for name, label in gold_labels(mention.span, attributes).items():
            all_given.add((mention.context, name, label))

    contradictions = []
    predictions = workspace.predict(model, rows_of(mentions), attributes).tolist()
    for mention, row in zip(mentions, predictions, strict=True):
        said = dict(zip(attributes, row, strict=True))
        # An attribute that the user did not label counts as agreed.
        answered = said | gold_labels(mention.span, attributes)
        wrong = [name for name in attributes if answered[name] != said[name]]
        if wrong:
            contradiction = Contradiction(
                mention,
                answered=describe_labels(answered, said),
                said=describe_labels(said, answered),
                is_disputed=all((mention.context, name, said[name]) in all_given for name in wrong),
            )
            contradictions.append(contradiction)
    return contradictions
