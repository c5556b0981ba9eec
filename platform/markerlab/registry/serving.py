"""One model over HTTP, in MLflow's scoring protocol. No value that a request holds is ever logged."""

import hmac
import ipaddress
import logging
import os
from collections.abc import Awaitable, Callable
from itertools import repeat
from typing import Any

import uvicorn
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from markerlab.errors import MarkerlabError, PlanError
from markerlab.model.model import Model
from markerlab.model.predicting import predict
from markerlab.registry import openapi
from markerlab.registry.loading import Loaded
from markerlab.registry.payload import read_payload
from markerlab.tracking.ui import listen

MAX_BYTES = 32 * 2**20
SHORTEST_TOKEN = 16
Handler = Callable[[Request], Awaitable[Response]]


def token_for(host: str) -> str:
    """The token that requests must carry; empty only on loopback."""
    token = os.environ.get("MARKERLAB_TOKEN", "")
    try:
        local = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        local = False
    if (token or not local) and len(token) < SHORTEST_TOKEN:
        raise PlanError(
            f"Serving on {host} needs a token. Set MARKERLAB_TOKEN to {SHORTEST_TOKEN}+ random characters."
        )
    return token


def _json(content: Any, status: int = 200) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), status, media_type="application/json")


def _error(status: int, code: str, message: str) -> Response:
    return _json({"error_code": code, "message": message}, status)


async def _body(request: Request) -> bytearray | None:
    """None if it is too large, which is known before most of it is read."""
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            return None
    return body


def answer(model: Model, version: str, body: bytes, content_type: str) -> Response:
    columns = predict(model, read_payload(body, content_type)).columns
    names, rows = [*columns, "model"], zip(*(cells.tolist() for cells in columns.values()), repeat(version))
    return _json({"predictions": list(map(dict, map(zip, repeat(names), rows)))})


def application(loaded: Loaded, token: str, host: str = "127.0.0.1") -> Starlette:
    document = openapi.describe(loaded.model, loaded.version, bool(token))

    def guarded(handler: Handler) -> Handler:
        async def check(request: Request) -> Response:
            if hmac.compare_digest(
                request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()
            ):
                return await handler(request)
            return _error(401, "UNAUTHENTICATED", "Send the header `Authorization: Bearer TOKEN`.")

        return check if token else handler

    async def invocations(request: Request) -> Response:
        try:
            if (body := await _body(request)) is None:
                return _error(
                    413,
                    "REQUEST_TOO_LARGE",
                    f"A request may have {MAX_BYTES:,} bytes. Send fewer rows at a time.",
                )
            return answer(loaded.model, loaded.version, bytes(body), request.headers.get("content-type", ""))
        except MarkerlabError as error:
            return _error(400, "BAD_REQUEST", str(error))
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:  # its text could quote a value
            logging.getLogger(__name__).error("A request failed with %s", type(error).__name__)
            return _error(500, "INTERNAL_ERROR", "The rows could not be scored.")

    def fixed(response: Response) -> Handler:
        async def constant(request: Request) -> Response:
            return response

        return constant

    page = Response(openapi.page(document), media_type="text/html")
    routes = [
        Route("/invocations", guarded(invocations), methods=["POST"]),
        *(Route(path, fixed(_json({"status": "ok"}))) for path in ("/health", "/ping")),
        *(Route(path, guarded(fixed(page))) for path in ("/", "/docs")),
        Route("/openapi.json", guarded(fixed(_json(document)))),
    ]
    # Without a token, a web page could reach this port through a name that it points at loopback.
    hosts = (
        [] if token else [Middleware(TrustedHostMiddleware, allowed_hosts=[host, f"[{host}]", "localhost"])]
    )
    return Starlette(routes=routes, middleware=hosts)


def serve(loaded: Loaded, token: str, host: str, port: int, ready: Callable[[], None]) -> None:
    app = application(loaded, token, "127.0.0.1" if host == "localhost" else host)
    config = uvicorn.Config(app, log_level="warning", access_log=False, lifespan="off", limit_concurrency=256)
    with listen(host, port) as socket:
        ready()
        uvicorn.Server(config).run([socket])
