"""The checks that a request must pass before its body is read, and the reading of that body."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from .access import has_token

# Python reads deeper JSON than it can pass to a worker or write back.
_MAX_DEPTH = 100
_TOO_DEEP = f"is nested more than {_MAX_DEPTH} levels deep"


@dataclass
class Admission:
    """The service's limits and token, and a count of the requests that it holds.

    max_bytes: The size of the largest body.
    max_requests: The most requests that may be read, wait or be labelled at one time.
    upload_seconds: How long a body may take to arrive. A client that stalls would otherwise keep
        its place, and hold up a shutdown, for ever.
    token: What each request must give, or None if anyone may use the service.
    """

    max_bytes: int
    max_requests: int
    upload_seconds: int
    token: str | None = field(default=None, repr=False)
    _requests_held: int = field(default=0, init=False)

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[Any]:
        """Check a request and read it, and hold its place until the `with` block ends.

        request: A request whose body has not been read.
        YIELDS: The body's JSON.
        """
        if self.token and not has_token(request.headers.get("authorization", ""), self.token):
            fix = "Send the service's token in the header `Authorization: Bearer TOKEN`."
            raise HTTPException(401, fix, {"WWW-Authenticate": "Bearer"})
        self._check_size(int(request.headers.get("content-length", 0)))
        if self._requests_held >= self.max_requests:
            problem = f"The service is at its limit of {self.max_requests} requests"
            raise HTTPException(503, f"{problem}. Send this again shortly.", {"Retry-After": "1"})
        self._requests_held += 1
        try:
            yield _parse_json(await self._read_in_time(request))
        finally:
            self._requests_held -= 1

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            problem = f"The body is over the limit of {self.max_bytes:,} bytes"
            raise HTTPException(413, f"{problem}. Send fewer notes at a time.")

    async def _read_in_time(self, request: Request) -> bytearray:
        try:
            return await asyncio.wait_for(self._read(request), self.upload_seconds)
        except (asyncio.TimeoutError, ClientDisconnect):
            problem = f"The body did not arrive within {self.upload_seconds} seconds."
            raise HTTPException(408, problem, {"Connection": "close"}) from None

    async def _read(self, request: Request) -> bytearray:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            self._check_size(len(body))  # A chunked body does not state its length.
        return body


def _parse_json(body: bytearray) -> Any:
    try:
        value = json.loads(body)
    except json.JSONDecodeError as error:
        raise _bad_body(f"is not JSON at line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise _bad_body(_TOO_DEEP) from None
    except ValueError:
        raise _bad_body("cannot be read as JSON in UTF-8") from None
    if _is_too_deep(value):
        raise _bad_body(_TOO_DEEP)
    return value


def _bad_body(problem: str) -> HTTPException:
    return HTTPException(422, f"The body {problem}. Send one JSON object or list.")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_DEPTH):
        children: list[Any] = []
        for parent in level:
            if isinstance(parent, dict):
                children.extend(parent.values())
            elif isinstance(parent, list):
                children.extend(parent)
        if not children:
            return False
        level = children
    return True
