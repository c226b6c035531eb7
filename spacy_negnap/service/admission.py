"""What a request must pass before its body is read, and the reading of it."""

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
    max_bytes: int
    #: Requests that are being read, waiting or being labelled.
    max_requests: int
    #: A client that stalls would otherwise keep its place, and hold up a shutdown, for ever.
    upload_seconds: int
    token: str | None = field(default=None, repr=False)
    held: int = field(default=0, init=False)

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[Any]:
        """Hold a place for the request, and give its JSON."""
        if self.token and not has_token(request.headers.get("authorization", ""), self.token):
            fix = "Send the service's token in the header `Authorization: Bearer TOKEN`."
            raise HTTPException(401, fix, {"WWW-Authenticate": "Bearer"})
        self._check_size(int(request.headers.get("content-length", 0)))
        if self.held >= self.max_requests:
            problem = f"The service is at its limit of {self.max_requests} requests"
            raise HTTPException(503, f"{problem}. Send this again shortly.", {"Retry-After": "1"})
        self.held += 1
        try:
            yield await self._json(request)
        finally:
            self.held -= 1

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            problem = f"The body is over the limit of {self.max_bytes:,} bytes"
            raise HTTPException(413, f"{problem}. Send fewer notes at a time.")

    async def _read(self, request: Request) -> bytearray:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            self._check_size(len(body))  # a chunked body does not state its length
        return body

    async def _json(self, request: Request) -> Any:
        try:
            body = json.loads(await asyncio.wait_for(self._read(request), self.upload_seconds))
            if not _is_too_deep(body):
                return body
            problem = _TOO_DEEP
        except (asyncio.TimeoutError, ClientDisconnect):
            problem = f"The body did not arrive within {self.upload_seconds} seconds."
            raise HTTPException(408, problem, {"Connection": "close"}) from None
        except json.JSONDecodeError as error:
            problem = f"is not JSON at line {error.lineno}, column {error.colno}"
        except RecursionError:
            problem = _TOO_DEEP
        except ValueError:
            problem = "cannot be read as JSON in UTF-8"
        raise HTTPException(422, f"The body {problem}. Send one JSON object or list.")


def _is_too_deep(body: Any) -> bool:
    level = [body]
    for _ in range(_MAX_DEPTH):
        parents = (value for value in level if isinstance(value, dict | list))
        level = [c for one in parents for c in (one.values() if isinstance(one, dict) else one)]
        if not level:
            return False
    return True
