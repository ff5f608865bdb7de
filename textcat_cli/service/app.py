"""The routes, and the gate that every request passes first."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp, Receive, Scope, Send

from textcat_cli.service import label_studio
from textcat_cli.service.batching import Batcher
from textcat_cli.service.guard import check_access
from textcat_cli.service.messages import (
    MOST_BYTES,
    Answer,
    Health,
    Question,
    Refusal,
    described,
    json_response,
    parsed,
)
from textcat_cli.service.reloading import WatchedModel


def make_app(watched: WatchedModel, token: bytes) -> ASGIApp:
    batcher = Batcher(watched.answer)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(work) for work in (batcher.run(), watched.watch())]
        yield
        for task in tasks:
            task.cancel()

    refusal = {"model": Refusal, "description": "Refused: `detail` says why."}
    api = FastAPIOffline(
        title="textcat",
        version=version("textcat-cli"),
        lifespan=lifespan,
        responses={"4XX": refusal, "5XX": refusal},
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        telemetry={"logs": False, "auto_configure": False},  # an error's message may quote a text
    )
    # This only marks a route in the schema, so that its page has a box for the token.
    guarded = [Depends(HTTPBearer(auto_error=False))] if token else []

    @api.post(
        "/predict", response_model=Answer, openapi_extra=described(Question), dependencies=guarded
    )
    async def predict(request: Request) -> Response:
        """Label texts or documents: a prediction for each, in their order."""
        body = request.scope["body"]
        return json_response({"predictions": await batcher.ask(parsed(body, Question), len(body))})

    @api.get("/info", dependencies=guarded)
    async def info() -> dict[str, Any]:
        """What the model is and what it can promise, as `textcat info --json` prints it."""
        return watched.current.info

    @api.get("/health")
    async def health() -> Health:
        """Answers whenever a model is being served. It needs no token."""
        return Health(model_version=watched.current.version, stale=watched.stale)

    api.get("/", include_in_schema=False)(lambda: RedirectResponse("docs"))
    api.include_router(label_studio.routes(watched, batcher), dependencies=guarded)

    async def gate(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await api(scope, receive, send)
        respond: ASGIApp = api
        try:
            headers = dict(scope["headers"])
            check_access(scope["path"], headers, token)
            scope["body"] = await _body(receive, int(headers.get(b"content-length", 0)))
            if (scope["method"], scope["path"]) == ("POST", "/predict"):
                # FastAPI's routing would take as long as labelling a short text in a batch.
                respond = await predict(Request(scope))
        except HTTPException as error:
            detail = json.dumps({"detail": error.detail})
            respond = Response(detail, error.status_code, error.headers, "application/json")
        await respond(scope, receive, send)

    return gate


async def _body(receive: Receive, declared: int) -> bytes:
    """It is refused as soon as its `declared` length, or what has arrived, is over the limit."""
    body = bytearray()
    while max(declared, len(body)) <= MOST_BYTES:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= MOST_BYTES:
            return bytes(body)
    raise HTTPException(413, f"a body may have at most {MOST_BYTES:,} bytes; send fewer texts")
