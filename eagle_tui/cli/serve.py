"""`eagle serve`"""

import re
from contextlib import closing
from dataclasses import replace
from typing import Any

import click

from eagle_tui.answering.assistant import Assistant
from eagle_tui.answering.query import Policy
from eagle_tui.cli import options
from eagle_tui.cli.one_shot import chosen_model
from eagle_tui.cli.terminal import say
from eagle_tui.errors import UsageError
from eagle_tui.server.requests import Defaults
from eagle_tui.server.running import listen, serve_until_stopped
from eagle_tui.settings.schema import MAX_CANDIDATES

_ORIGIN = r"([a-z][a-z\d+.-]*://[\w.\[\]:-]+)/?"
_HOST = r"([\w.-]+)(?::\d+)?"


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
@click.option(
    "--allow-origin",
    metavar="URL",
    multiple=True,
    help="Let the web pages of this origin use it, such as http://localhost:3000.",
)
@click.option(
    "--allow-host",
    metavar="NAME",
    multiple=True,
    help="Answer to this name too, such as host.docker.internal.",
)
@options.explicit_evidence_options
@options.model_options
@options.answer_options
@options.score_options
def serve(host: str, port: int, api_key: str | None, **given: Any) -> None:
    """Serve OpenAI's chat API, with a confidence on every answer."""
    if api_key and not all("!" <= character <= "~" for character in api_key):
        raise UsageError("An API key is sent in a header. Use ASCII characters, and no spaces.")
    policy = Policy(given["library_use"], given["checks"], whole_samples=True)
    defaults = Defaults(options.answer_settings(given), options.score_settings(given), policy)
    settings = options.engine_settings(given, MAX_CANDIDATES)
    origins = tuple(
        _checked(each, _ORIGIN, "http://localhost:3000") for each in given["allow_origin"]
    )
    hosts = tuple(_checked(each, _HOST, "host.docker.internal") for each in given["allow_host"])
    listener, access = listen(host, port, api_key)
    access = replace(access, other_hosts=hosts, origins=origins)
    with listener, closing(Assistant(chosen_model(given), settings)) as assistant:
        serve_until_stopped(listener, access, assistant, defaults, say)


def _checked(given: str, form: str, example: str) -> str:
    if not (match := re.fullmatch(form, given.strip().lower())):
        raise UsageError(f"Cannot allow '{given}'. Name each one in full, as in {example}.")
    return match[1]
