"""What a page's downloads record of the run that made the page."""

from dataclasses import replace
from typing import Any, NamedTuple

from ..batch.labeller import LabelSettings
from ..types import Row

#: The field of a sample's span that has the labels and scores that the page showed.
PREDICTED = "predicted"


def origin_json(labelling: LabelSettings | None) -> Row:
    """For each row's `review`: the model of a `labelling`, and the settings that the user gave."""
    if labelling is None:
        return {}
    given = {"threshold": labelling.overrides.get("threshold"), "language": labelling.language}
    chosen = {name: value for name, value in given.items() if value is not None}
    return {"model": labelling.model_name(), **chosen}


def review_of(row: Row) -> Row:
    """What a page wrote on a `row`. It is empty for a row from anywhere else."""
    return row["review"] if isinstance(row.get("review"), dict) else {}


class Origin(NamedTuple):
    model: str | None
    threshold: float | None
    language: str | None
    #: Whether the row's spans have the labels that the page showed.
    is_recorded: bool

    @classmethod
    def of(cls, row: Row) -> "Origin":
        review = review_of(row)

        def setting(name: str, kind: Any) -> Any:
            return review[name] if isinstance(review.get(name), kind) else None

        has_labels = all(isinstance(span.get(PREDICTED), dict) for span in row["spans"])
        return cls(
            model=setting("model", str),
            threshold=setting("threshold", int | float),
            language=setting("language", str),
            is_recorded="sample" in review and has_labels,
        )

    @property
    def remark(self) -> str:
        model = f", from the model {self.model}" if self.model else ""
        threshold = "" if self.threshold is None else f", at a threshold of {self.threshold}"
        return f"as the page showed it{model}{threshold}. Add --relabel to run the model now"

    def completing(self, settings: LabelSettings) -> LabelSettings:
        """The user's `settings`, with the page's where the user gave none."""
        if self.threshold is not None:
            overrides = {"threshold": self.threshold, **settings.overrides}
            settings = replace(settings, overrides=overrides)
        if settings.model or settings.language:
            return settings
        return replace(settings, language=self.language)
