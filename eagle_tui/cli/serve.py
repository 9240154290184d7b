"""`eagle serve`"""

from contextlib import closing
from typing import Any

import click

from eagle_tui.assistant import Assistant
from eagle_tui.cli import options
from eagle_tui.cli.one_shot import chosen_model
from eagle_tui.cli.terminal import say
from eagle_tui.errors import EagleError, UsageError
from eagle_tui.settings.schema import MAX_CANDIDATES


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Any but loopback needs an API key.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    metavar="N",
    help="0 takes a free one.",
)
@click.option(
    "--api-key",
    metavar="KEY",
    envvar="EAGLE_API_KEY",
    help="What clients must send. Better set EAGLE_API_KEY, which other users cannot see.",
)
@options.explicit_look_up_option
@options.model_options
@options.answer_options
@options.score_options
def serve(host: str, port: int, api_key: str | None, **given: Any) -> None:
    """Serve OpenAI's chat API, with a confidence on every answer."""
    try:
        from eagle_tui.server.bodies import Defaults
        from eagle_tui.server.running import listen, serve_until_stopped
    except ModuleNotFoundError as error:
        raise EagleError(
            f"The server needs {error.name}, from the extra `serve`. "
            "In a clone of Eagle, run: uv tool install '.[serve]'"
        ) from error
    if api_key and not all("!" <= character <= "~" for character in api_key):
        raise UsageError("An API key is sent in a header. Use ASCII characters, and no spaces.")
    defaults = Defaults(
        options.answer_settings(given), options.score_settings(given), given["library_use"]
    )
    settings = options.engine_settings(given, MAX_CANDIDATES)
    listener, access = listen(host, port, api_key)
    with listener, closing(Assistant(chosen_model(given), settings)) as assistant:
        serve_until_stopped(listener, access, assistant, defaults, say)
