"""The page, and what its scripts may ask for."""

import io
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, StrictBool

from ...batch.journal import digest_of
from ...errors import NegnapError
from ...review.assembly import asset, write_page
from ...review.content import KEY_LENGTH, settings_json
from .server import Routes
from .session import Session
from .training import Training

_SCRIPTS = "server saving taught_row overview training main".split()


class _Questions(BaseModel):
    pass_over: bool = False


class _Search(BaseModel):
    wording: str


class _Mentions(BaseModel):
    keys: list[str]


class _Overview(BaseModel):
    read_more: bool = False


class _Answers(BaseModel):
    answers: dict[str, dict[str, StrictBool]]


def routes_of(session: Session, training: Training, work: Path, notices: Sequence[str]) -> Routes:
    """`work` is the folder of the `session` and `training`. The page opens with `notices`."""
    page = _page(session, work, notices)

    def report() -> bytes:
        if not training.report.is_file():
            raise NegnapError("There is no report yet. Train the model first.")
        return training.report.read_bytes()

    return Routes(
        pages={"/": lambda: page, "/report": report},
        actions={
            "/questions": lambda body: session.questions(pass_over=_Questions(**body).pass_over),
            "/search": lambda body: session.search(_Search(**body).wording),
            "/mentions": lambda body: session.mentions(_Mentions(**body).keys),
            "/answers": lambda _: session.answers(),
            "/save": lambda body: {"unknown": session.book.save(_Answers(**body).answers)},
            "/overview": lambda body: session.overview(read_more=_Overview(**body).read_more),
            "/training": lambda _: training.status(),
            "/training/start": lambda _: training.start(),
            "/training/stop": lambda _: training.stop(),
        },
    )


def _page(session: Session, work: Path, notices: Sequence[str]) -> bytes:
    """It holds no note. Its scripts ask for those that they show."""
    settings = settings_json(session.attributes, threshold=0.5)
    # The quick learner's log-odds are no calibrated scores, so the page shows none.
    del settings["threshold"]
    teaching = {
        "offered": session.offered,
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
