"""The settings in configs/adapt.cfg, checked before anything is trained."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic import NonNegativeFloat as Weight
from pydantic import NonNegativeInt as Count
from pydantic import PositiveFloat as Rate
from pydantic import PositiveInt as Size
from thinc.api import Config, ConfigValidationError

from ..errors import InputError
from ..formats.sources import read_text

Probability = Annotated[float, Field(ge=0.5, le=1)]
# What a config that was stored with 0.1.0 may have in [corrections], and nothing reads now.
_RETIRED = (
    "learn_cues folds train_encoder encoder_learn_rate dropout plain_adam train_embeddings"
).split()


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class DataSettings(_Section):
    architecture: Literal["source", "marker"]
    rule: Literal["paper", "scope"]
    sentences: Size
    source_may_veto: bool
    tags: bool = True
    plain_sentences: Weight = 0.25
    splitter: Literal["own", "nltk"] = "own"


class TrainingSettings(_Section):
    epochs: Size
    batch_size: Size
    learn_rate: Rate
    replay: Count = 0
    plain_adam: bool = False
    dropout: bool = True
    train_embeddings: bool = False


class PretrainingSettings(TrainingSettings):
    language_weight: Weight
    cue_weight: Weight
    negation_weight: Weight


class SearchSettings(TrainingSettings):
    sentences: Size
    affirmed_share: Annotated[float, Field(gt=0, le=1)] = 0.8
    affirmed_threshold: Probability | None
    negated_thresholds: Annotated[list[Probability], Field(min_length=1)] | None


class SelfTrainingSettings(TrainingSettings):
    frozen_epochs: Count
    agreement: Probability | None
    blends: list[Annotated[float, Field(gt=0, lt=1)]]


class CorrectionSettings(_Section):
    """All have defaults, since a stored config may lack the section."""

    questions: Size = 200
    epochs: Size = 4
    batch_size: Size = 16
    learn_rate: Rate = 1.5e-4
    replay: Count = 400

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, section: Any) -> Any:
        if not isinstance(section, dict):
            return section
        return {name: value for name, value in section.items() if name not in _RETIRED}


class Settings(_Section):
    data: DataSettings
    pretraining: PretrainingSettings
    search: SearchSettings
    self_training: SelfTrainingSettings
    corrections: CorrectionSettings = CorrectionSettings()


def read_settings(path: Path) -> Settings:
    fix = "Compare it with configs/adapt.cfg."
    try:
        return Settings.model_validate(Config().from_str(read_text(path)))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(path, ".".join(map(str, first["loc"])), first["msg"], fix) from None
    except ConfigValidationError as error:
        raise InputError(path, None, str(error).strip(), fix) from None
