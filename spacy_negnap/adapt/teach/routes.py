"""The page, and what its scripts may ask for."""

import io
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, StrictBool

from ...digests import digest_of
from ...errors import NegnapError
from ...review.assembly import asset, write_page
from ...review.content import KEY_LENGTH, settings_json
from ...types import Row
from .server import Routes
from .session import TeachingSession
from .training import BackgroundTraining

_SCRIPTS = "server saving taught_row overview training main".split()


class _QuestionsRequest(BaseModel):
    skip: bool = False


class _SearchRequest(BaseModel):
    wording: str


class _MentionsRequest(BaseModel):
    keys: list[str]


class _SaveRequest(BaseModel):
    answers: dict[str, dict[str, StrictBool]]


class _OverviewRequest(BaseModel):
    read_more: bool = False


def make_routes(
    session: TeachingSession, training: BackgroundTraining, work: Path, notices: Sequence[str]
) -> Routes:
    """Say what the server does at each path.

    session: Lists mentions, and has the answers.
    training: Trains a model when the user asks for it.
    work: The working folder of both.
    notices: Sentences that the page shows when it opens.
    """
    page = _page(session, work, notices)

    def report() -> bytes:
        if not training.report.is_file():
            raise NegnapError("There is no report yet. Train the model first.")
        return training.report.read_bytes()

    def questions(body: Row) -> Row:
        return session.questions(skip=_QuestionsRequest.model_validate(body).skip)

    def search(body: Row) -> Row:
        return session.search(_SearchRequest.model_validate(body).wording)

    def mentions(body: Row) -> Row:
        return session.mentions(_MentionsRequest.model_validate(body).keys)

    def save(body: Row) -> Row:
        return {"unknown": session.book.save(_SaveRequest.model_validate(body).answers)}

    def overview(body: Row) -> Row:
        return session.overview(read_more=_OverviewRequest.model_validate(body).read_more)

    return Routes(
        pages={"/": lambda: page, "/report": report},
        actions={
            "/questions": questions,
            "/search": search,
            "/mentions": mentions,
            "/answers": lambda _: session.answers(),
            "/save": save,
            "/overview": overview,
            "/training": lambda _: training.status(),
            "/training/start": lambda _: training.start(),
            "/training/stop": lambda _: training.stop(),
        },
    )


def _page(session: TeachingSession, work: Path, notices: Sequence[str]) -> bytes:
    """Assemble the page. It holds no note: its scripts ask for the notes that they show."""
    settings = settings_json(session.attributes, threshold=0.5)
    # The quick learner's log-odds are not calibrated, so the page shows no scores or threshold.
    del settings["threshold"]
    teaching = {
        "offered": session.offered,
        # The browser keeps answers that it could not save under this key.
        "folder": digest_of([str(work.resolve()), sorted(session.offered)])[:KEY_LENGTH],
        "notices": notices,
    }
    file = io.BytesIO()
    write_page(
        file,
        asset("page.html", __package__),
        scripts=[asset(f"scripts/{name}.js", __package__) for name in _SCRIPTS],
        data={"settings": settings, "teaching": teaching},
        style=asset("page.css", __package__),
        is_served=True,
    )
    return file.getvalue()
