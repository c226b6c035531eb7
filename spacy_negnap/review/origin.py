"""What a page's downloads record of the run that made the page."""

from typing import NamedTuple

from ..types import Row

#: The field of a sample's span that has the labels and scores that the page showed.
PREDICTED = "predicted"


class Origin(NamedTuple):
    """The run that labelled a page's notes.

    model: The model's name for people to read, or None if it is not known.
    threshold: The threshold that the user gave, or None if the model's own was used.
    language: The code of the language that the user gave, or None if they gave none.
    """

    model: str | None = None
    threshold: float | None = None
    language: str | None = None

    @classmethod
    def of(cls, row: Row) -> "Origin":
        """The origin that a page recorded on a row. A missing or mistyped field is None.

        row: A row from a page's download, or from anywhere else.
        """
        review = review_of(row)
        model = review.get("model")
        threshold = review.get("threshold")
        language = review.get("language")
        return cls(
            model=model if isinstance(model, str) else None,
            threshold=threshold if isinstance(threshold, int | float) else None,
            language=language if isinstance(language, str) else None,
        )

    def to_json(self) -> Row:
        """The fields that are known, which the page copies into the `review` of each saved row."""
        return {name: value for name, value in self._asdict().items() if value is not None}


def review_of(row: Row) -> Row:
    """What a page wrote on a row when it saved it.

    row: Any row. For one that no page saved, the result is empty.
    """
    review = row.get("review")
    return review if isinstance(review, dict) else {}


def has_shown_labels(row: Row) -> bool:
    """Whether a row is from a page's sample, and its spans have the labels that the page showed.

    row: A row with `spans`.
    """
    has_labels = all(isinstance(span.get(PREDICTED), dict) for span in row["spans"])
    return has_labels and "sample" in review_of(row)
