"""The routes, and their OpenAPI description.

Users read the name and the docstring of each route's function in that description.
"""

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

_ANNOTATE_OPTIONS = ("assertion", "as_is")
_PLAIN_OPTION_NAME = re.compile("[a-z_-]{1,20}")
_NOTE_SCHEMA = {"$ref": "#/components/schemas/NoteBody"}
_NOTE_OR_NOTES_SCHEMA = {"oneOf": [_NOTE_SCHEMA, {"type": "array", "items": _NOTE_SCHEMA}]}
# FastAPI's OpenTelemetry records requests and errors, and the environment can have it send them.
_NO_TELEMETRY: Any = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}


def create_app(dispatcher: Dispatcher, admission: Admission) -> FastAPI:
    """Make the web application, with all its routes.

    dispatcher: Labels the notes. Its workers must have loaded their models.
    admission: Checks and reads each request that has notes.
    """
    app = FastAPI(
        title="spacy_negnap",
        description="Negation and assertion for mentions in clinical notes.",
        version=__version__,
        # These two pages would fetch their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
        exception_handlers={RequestValidationError: _reply_to_bad_query},
    )
    _add_health_route(app, dispatcher)
    _add_annotate_route(app, dispatcher, admission)
    _add_cnlp_routes(app, dispatcher, admission)
    return app


def _add_health_route(app: FastAPI, dispatcher: Dispatcher) -> None:
    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is loaded, however busy the service is. It needs no token."""
        abilities = dispatcher.abilities
        return Health(
            version=__version__,
            assertion=abilities.assertion,
            own_attributes=abilities.own_attributes,
        )


def _add_annotate_route(app: FastAPI, dispatcher: Dispatcher, admission: Admission) -> None:
    takes_notes = _openapi_arguments(_NOTE_OR_NOTES_SCHEMA, admission)

    @app.post("/annotate", response_model=NoteBody | list[NoteBody], **takes_notes)
    async def annotate(
        request: Request,
        assertion: Annotated[bool, Query(description="Decide all five attributes.")] = False,
        as_is: Annotated[bool, Query(description="Do not convert markup or escapes.")] = False,
    ) -> Response:
        """Label one note or a list of them, as `negnap annotate` labels JSONL."""
        async with admission.admit(request) as body:
            _check_options(request, _ANNOTATE_OPTIONS)
            rows = note_rows(body, finds_mentions=dispatcher.abilities.finds_mentions)
            if not as_is:
                rows = await run_in_threadpool(plain_rows, rows)
            rows = await dispatcher.label(Task(rows, assertion=assertion, find_mentions=True))
            reply = json.dumps(rows if isinstance(body, list) else rows[0])
            return Response(reply, media_type="application/json")


def _add_cnlp_routes(app: FastAPI, dispatcher: Dispatcher, admission: Admission) -> None:
    """The routes that clients of cnlp_transformers call."""
    older_schema = cnlp.EntityDocument.model_json_schema()
    newer_schema = cnlp.InputDocument.model_json_schema()
    takes_older_version = _openapi_arguments(older_schema, admission)
    takes_either_version = _openapi_arguments({"oneOf": [newer_schema, older_schema]}, admission)

    @app.post("/process", **takes_either_version)
    @app.post("/negation/process", **takes_either_version)
    async def negation(request: Request) -> list[cnlp.Prediction] | cnlp.Statuses:
        """For each entity, 1 if it is negated and -1 if it is not, in the request's version."""
        async with admission.admit(request) as body:
            _check_options(request, cnlp.IGNORED_OPTIONS)
            finds_mentions = dispatcher.abilities.finds_mentions
            cnlp_request = cnlp.read_negation_request(body, finds_mentions=finds_mentions)
            return await _reply_to_cnlp(cnlp_request, dispatcher, assertion=False)

    @app.post("/termexists/process", **takes_older_version)
    async def term_exists(request: Request) -> cnlp.Statuses:
        """For each entity, 1 if the patient has or had it and -1 otherwise."""
        async with admission.admit(request) as body:
            _check_options(request, known=())
            cnlp_request = cnlp.read_existence_request(body)
            return await _reply_to_cnlp(cnlp_request, dispatcher, assertion=True)

    @app.post("/negation/initialize")
    @app.post("/negation/collection_process_complete")
    async def do_nothing() -> None:
        """Older clients call this to load or unload the model, which here is always loaded."""


async def _reply_to_cnlp(
    request: cnlp.CnlpRequest, dispatcher: Dispatcher, *, assertion: bool
) -> Any:
    rows = [request.row]
    find_mentions = "spans" not in request.row
    if find_mentions:
        rows = await run_in_threadpool(plain_rows, rows)
    (labelled,) = await dispatcher.label(Task(rows, assertion, find_mentions))
    return request.make_reply(labelled)


def _check_options(request: Request, known: Sequence[str]) -> None:
    """Refuse an unknown option. If it were ignored, the caller would think it had been followed."""
    for name in request.query_params:
        if name in known:
            continue
        # Anything but a plain name may be part of a note, and so is not quoted.
        option = f"the option `{name}`" if _PLAIN_OPTION_NAME.fullmatch(name) else "that option"
        raise HTTPException(
            422,
            f"This route does not have {option}. It takes {', '.join(known) or 'none'}. Give "
            "the model's options to `negnap serve`, and make tables with `negnap annotate`.",
        )


def _openapi_arguments(body_schema: dict[str, Any], admission: Admission) -> dict[str, Any]:
    """The keyword arguments of `app.post` that describe a route's body, errors and token.

    FastAPI cannot work these out, because each route reads its own body. FastAPI would read the
    body before the request is admitted, and would quote it in errors.
    """
    problems = {
        401: "The service has a token, and the request does not give it.",
        408: f"The body took more than {admission.upload_seconds} seconds to arrive.",
        413: f"The body is over {admission.max_bytes:,} bytes.",
        422: "The JSON, its offsets or an option is wrong.",
        501: "The answer needs all five attributes, and the model has only negation.",
        503: f"The service holds {admission.max_requests} requests already. Try again.",
    }
    responses = {
        status: {"model": Problem, "description": description}
        for status, description in problems.items()
    }
    body = {"required": True, "content": {"application/json": {"schema": body_schema}}}
    return {
        "openapi_extra": {"requestBody": body},
        "responses": responses,
        # This only puts the token in the description. `Admission` checks it.
        "dependencies": [Depends(HTTPBearer(auto_error=False))] if admission.token else [],
    }


async def _reply_to_bad_query(request: Request, error: Exception) -> Response:
    """FastAPI's own reply would quote the bad value."""
    return JSONResponse({"detail": "Give `assertion` and `as_is` as true or false."}, 422)
