"""The settings in configs/adapt.cfg, which explains each one. They are checked before training."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from thinc.api import Config, ConfigValidationError

from ..errors import InputError
from ..formats.sources import read_text

#: The probability that a model must give to a class for its label to be trained on.
Confidence = Annotated[float, Field(ge=0.5, le=1)]
# A config that a user saved with 0.1.0 may have these in [corrections]. They are ignored.
_RETIRED_CORRECTION_SETTINGS = (
    "learn_cues folds train_encoder encoder_learn_rate dropout plain_adam train_embeddings"
).split()


class _ConfigSection(BaseModel):
    """An unknown setting is refused, so that a typing mistake does not go unnoticed."""

    model_config = ConfigDict(extra="forbid")


class DataSettings(_ConfigSection):
    """`[data]`: how sentences are sampled from the notes and labelled by rule."""

    architecture: Literal["source", "marker"]
    rule: Literal["paper", "scope"]
    sentences: PositiveInt
    source_may_veto: bool
    tags: bool = True
    plain_sentences: NonNegativeFloat = 0.25
    splitter: Literal["own", "nltk"] = "own"


class TrainingSettings(_ConfigSection):
    """The settings that `[pretraining]`, `[search]` and `[self_training]` all have."""

    epochs: PositiveInt
    batch_size: PositiveInt
    learn_rate: PositiveFloat
    replay: NonNegativeInt = 0
    plain_adam: bool = False
    dropout: bool = True
    train_embeddings: bool = False


class PretrainingSettings(TrainingSettings):
    """`[pretraining]`, which also weighs the three losses."""

    language_weight: NonNegativeFloat
    cue_weight: NonNegativeFloat
    negation_weight: NonNegativeFloat


class SearchSettings(TrainingSettings):
    """`[search]`: which thresholds are tried for the source's labels."""

    sentences: PositiveInt
    affirmed_share: Annotated[float, Field(gt=0, le=1)] = 0.8
    affirmed_threshold: Confidence | None
    negated_thresholds: Annotated[list[Confidence], Field(min_length=1)] | None


class SelfTrainingSettings(TrainingSettings):
    """`[self_training]`: training on the source's labels."""

    frozen_epochs: NonNegativeInt
    agreement: Confidence | None
    blends: list[Annotated[float, Field(gt=0, lt=1)]]


class CorrectionSettings(_ConfigSection):
    """`[corrections]`: asking questions and training on the answers. A config may leave it out."""

    questions: PositiveInt = 200
    epochs: PositiveInt = 4
    batch_size: PositiveInt = 16
    learn_rate: PositiveFloat = 1.5e-4
    replay: NonNegativeInt = 400

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, section: Any) -> Any:
        if not isinstance(section, dict):
            return section
        return {
            name: value
            for name, value in section.items()
            if name not in _RETIRED_CORRECTION_SETTINGS
        }


class AdaptSettings(_ConfigSection):
    """A whole config, with a field for each section."""

    data: DataSettings
    pretraining: PretrainingSettings
    search: SearchSettings
    self_training: SelfTrainingSettings
    corrections: CorrectionSettings = CorrectionSettings()


def read_settings(path: Path) -> AdaptSettings:
    """Read a config, and refuse it with the name of the first setting that is wrong.

    path: A file such as configs/adapt.cfg.
    """
    fix = "Compare it with configs/adapt.cfg."
    try:
        return AdaptSettings.model_validate(Config().from_str(read_text(path)))
    except ValidationError as error:
        first = error.errors()[0]
        setting = ".".join(str(part) for part in first["loc"])
        raise InputError(path, setting, first["msg"], fix) from None
    except ConfigValidationError as error:
        raise InputError(path, None, str(error).strip(), fix) from None
