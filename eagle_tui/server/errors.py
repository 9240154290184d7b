"""Failures in the shape of OpenAI's."""

from starlette.responses import JSONResponse

from eagle_tui.engine.schema import SchemaError
from eagle_tui.errors import ChildDiedError, EagleError, TooLongError, UsageError

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class ApiError(EagleError):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self._code, self._param = status, code, param

    @property
    def body(self) -> dict[str, object]:
        usual = "server_error" if self.status >= 500 else "invalid_request_error"
        kind = _TYPES.get(self.status, usual)
        fields = {"message": str(self), "type": kind, "param": self._param, "code": self._code}
        return {"error": fields}

    @property
    def response(self) -> JSONResponse:
        return JSONResponse(self.body, self.status, _HEADERS.get(self.status))


def as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case TooLongError():
            return ApiError(400, "context_length_exceeded", str(error), "messages")
        case SchemaError():
            return ApiError(400, "invalid_value", str(error), "response_format")
        case UsageError():
            return ApiError(400, "invalid_value", str(error))
        case ChildDiedError():
            return ApiError(503, "engine_stopped", f"{error} It restarts; send the request again.")
    return ApiError(500, "engine_failed", str(error))
