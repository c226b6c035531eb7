"""The routes, and their OpenAPI description."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from .. import __version__
from . import cnlp
from .admission import Admission
from .bodies import Health, NoteBody, Problem, note_rows, plain_rows
from .dispatcher import Dispatcher
from .worker import Task

_OPTIONS = ("assertion", "as_is")
_NOTE = {"$ref": "#/components/schemas/NoteBody"}
# FastAPI's OpenTelemetry records requests and errors, and the environment can have it send them.
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)


def create_app(dispatcher: Dispatcher, admission: Admission) -> FastAPI:
    app = FastAPI(
        title="spacy_negnap",
        description="Negation and assertion for mentions in clinical notes.",
        version=__version__,
        # These two pages would fetch their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
        exception_handlers={RequestValidationError: _bad_query},
    )

    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is loaded, however busy the service is. It needs no token."""
        abilities = dispatcher.abilities
        return Health(
            version=__version__,
            assertion=abilities.assertion,
            own_attributes=abilities.own_attributes,
        )

    notes = _described({"oneOf": [_NOTE, {"type": "array", "items": _NOTE}]}, admission)

    @app.post("/annotate", response_model=NoteBody | list[NoteBody], **notes)
    async def annotate(
        request: Request,
        assertion: Annotated[bool, Query(description="Decide all five attributes.")] = False,
        as_is: Annotated[bool, Query(description="Do not convert markup or escapes.")] = False,
    ) -> Response:
        """Label one note or a list of them, as `negnap annotate` labels JSONL."""
        async with admission.admit(request) as body:
            _check_options(request, _OPTIONS)
            rows = note_rows(body, finds_mentions=dispatcher.abilities.finds_mentions)
            if not as_is:
                rows = await run_in_threadpool(plain_rows, rows)
            rows = await dispatcher.label(Task(rows, assertion=assertion, find_mentions=True))
            reply = json.dumps(rows if isinstance(body, list) else rows[0])
            return Response(reply, media_type="application/json")

    _add_cnlp_routes(app, dispatcher, admission)
    return app


def _add_cnlp_routes(app: FastAPI, dispatcher: Dispatcher, admission: Admission) -> None:
    """The routes that clients of cnlp_transformers call."""
    older, newer = cnlp.EntityDocument.model_json_schema(), cnlp.InputDocument.model_json_schema()
    either = _described({"oneOf": [newer, older]}, admission)

    async def answer(question: cnlp.Question, *, assertion: bool) -> Any:
        rows, find_mentions = [question.row], "spans" not in question.row
        if find_mentions:
            rows = await run_in_threadpool(plain_rows, rows)
        (row,) = await dispatcher.label(Task(rows, assertion, find_mentions))
        return question.reply(row)

    @app.post("/process", **either)
    @app.post("/negation/process", **either)
    async def negation(request: Request) -> list[cnlp.Prediction] | cnlp.Statuses:
        """For each entity, 1 if it is negated and -1 if it is not, in the request's version."""
        async with admission.admit(request) as body:
            _check_options(request, cnlp.IGNORED_OPTIONS)
            finds_mentions = dispatcher.abilities.finds_mentions
            question = cnlp.negation_question(body, finds_mentions=finds_mentions)
            return await answer(question, assertion=False)

    @app.post("/termexists/process", **_described(older, admission))
    async def term_exists(request: Request) -> cnlp.Statuses:
        """For each entity, 1 if the patient has or had it and -1 otherwise."""
        async with admission.admit(request) as body:
            _check_options(request, ())
            return await answer(cnlp.existence_question(body), assertion=True)

    @app.post("/negation/initialize")
    @app.post("/negation/collection_process_complete")
    async def do_nothing() -> None:
        """Older clients call this to load or unload the model, which here is always loaded."""


def _check_options(request: Request, known: Sequence[str]) -> None:
    """An option that was passed over would leave the caller sure that it had been followed."""
    for name in request.query_params:
        if name not in known:
            # Anything but a plain name may be part of a note.
            named = f"the option `{name}`" if re.fullmatch("[a-z_-]{1,20}", name) else "that option"
            raise HTTPException(
                422,
                f"This route does not have {named}. It takes {', '.join(known) or 'none'}. Give "
                "the model's options to `negnap serve`, and make tables with `negnap annotate`.",
            )


def _described(schema: dict[str, Any], admission: Admission) -> dict[str, Any]:
    """Routes read their own bodies, since FastAPI would do so before admission, and echo them."""
    problems = {
        401: "The service has a token, and the request does not give it.",
        408: f"The body took more than {admission.upload_seconds} seconds to arrive.",
        413: f"The body is over {admission.max_bytes:,} bytes.",
        422: "The JSON, its offsets or an option is wrong.",
        501: "The answer needs all five attributes, and the model has only negation.",
        503: f"The service holds {admission.max_requests} requests already. Try again.",
    }
    body = {"required": True, "content": {"application/json": {"schema": schema}}}
    return {
        "openapi_extra": {"requestBody": body},
        "responses": {code: {"model": Problem, "description": d} for code, d in problems.items()},
        # This only puts the token in the description.
        "dependencies": [Depends(HTTPBearer(auto_error=False))] if admission.token else [],
    }


async def _bad_query(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": "Give `assertion` and `as_is` as true or false."}, 422)
