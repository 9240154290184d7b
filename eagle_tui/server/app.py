"""The routes."""

from dataclasses import asdict

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from eagle_tui.answering.assistant import Assistant
from eagle_tui.engine.protocol import Planned
from eagle_tui.errors import EagleError
from eagle_tui.server.bodies import ChatBody, ScoreBody, parse
from eagle_tui.server.completion import Completion
from eagle_tui.server.errors import ApiError, as_api_error
from eagle_tui.server.guard import HEALTH, Access, guarded
from eagle_tui.server.health import Health
from eagle_tui.server.jobs import Jobs
from eagle_tui.server.requests import Defaults
from eagle_tui.text import printable

MAX_BODY_BYTES = 4_000_000
ANY_MODEL = "eagle"


class _Routes:
    def __init__(self, assistant: Assistant, defaults: Defaults) -> None:
        self._jobs, self._defaults = Jobs(assistant, defaults.policy), defaults
        self._health = Health(assistant.engine, defaults)
        self._name = printable(assistant.model.name)
        created = int(assistant.model.path.stat().st_mtime)
        self._card = {"id": self._name, "object": "model", "created": created, "owned_by": "eagle"}

    async def health(self, _request: Request) -> Response:
        status = await self._health.status()
        return JSONResponse({"status": status}, 200 if status == "ok" else 503)

    async def models(self, _request: Request) -> Response:
        return JSONResponse({"object": "list", "data": [self._card]})

    async def model(self, request: Request) -> Response:
        self._require_model(request.path_params["name"])
        return JSONResponse(self._card)

    async def chat(self, request: Request) -> Response:
        body = parse(await _read_body(request), ChatBody)
        self._require_model(body.model)
        asked = self._defaults.answer_request(body)
        work, completion = (
            self._jobs.submit(asked, request),
            Completion(self._name, body, asked.opening),
        )
        if not body.stream:
            return JSONResponse(completion.whole(await work.outcome()))
        events = aiter(work)
        async for event in events:  # until the plan, a refusal can have its own status
            if isinstance(event, Planned):
                break
        else:
            work.result()
        headers = {"Cache-Control": "no-store"}
        return StreamingResponse(completion.stream(work, events), 200, headers, "text/event-stream")

    async def score(self, request: Request) -> Response:
        body = parse(await _read_body(request), ScoreBody)
        self._require_model(body.model)
        work = self._jobs.submit(self._defaults.score_request(body), request)
        result = await work.outcome()
        fields = {
            "object": "score",
            "model": self._name,
            "confidence": asdict(result.best.confidence),
        }
        return JSONResponse(fields | {"checks": list(map(asdict, result.checks_of(result.best)))})

    def _require_model(self, name: str | None) -> None:
        ours = self._name.lower()
        if name and name.lower() not in (ours, ours.partition(":")[0], ANY_MODEL):
            message = f"This server runs '{self._name}'. Ask for that, or for '{ANY_MODEL}'."
            raise ApiError(404, "model_not_found", message, "model")


def make_app(assistant: Assistant, defaults: Defaults, access: Access) -> ASGIApp:
    routes = _Routes(assistant, defaults)
    app = Starlette(
        routes=[
            Route(HEALTH, routes.health),
            Route("/v1/models", routes.models),
            Route("/v1/models/{name:path}", routes.model),
            Route("/v1/chat/completions", routes.chat, methods=["POST"]),
            Route("/v1/score", routes.score, methods=["POST"]),
        ],
        exception_handlers=dict.fromkeys((EagleError, HTTPException, ClientDisconnect), _explain),
    )
    return guarded(app, access)


async def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        routes = "GET /health, GET /v1/models, POST /v1/chat/completions and POST /v1/score"
        error = ApiError(error.status_code, "unknown_url", f"Eagle serves {routes}.")
    return as_api_error(error).response


async def _read_body(request: Request) -> bytes:
    message = f"The body is over the limit of {MAX_BODY_BYTES:,} bytes. Shorten it."
    too_large = ApiError(413, "request_too_large", message)
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    return bytes(body)
