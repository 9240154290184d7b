"""Four clients of `eagle serve` that stream at once, against the same four taking turns.

uv run python benchmarks/clients.py MODEL
"""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import click
import httpx2
from ratios import HEADER, report

SUBJECTS = ("a dragon", "a lighthouse keeper", "a lost robot", "a river journey")
ANSWER_TOKENS = 128


def stream(url: str, seed: int, subject: str) -> int:
    """Returns the tokens written. The answer is scored too, as a client's would be."""
    question = f"Write a long story about {subject}, in ten paragraphs."
    body = {"messages": [{"role": "user", "content": question}], "max_tokens": ANSWER_TOKENS}
    body |= {"seed": seed, "stream": True, "stream_options": {"include_usage": True}}
    route = f"{url}/chat/completions"
    with httpx2.stream("POST", route, json=body, timeout=None, trust_env=False) as response:
        *_, last = (line for line in response.raise_for_status().iter_lines() if "{" in line)
    return int(json.loads(last.removeprefix("data: "))["usage"]["completion_tokens"])


def tokens_per_second(url: str, seed: int, at_once: int) -> float:
    """From the first request to the last confidence."""
    started = time.perf_counter()
    with ThreadPoolExecutor(at_once) as clients:
        tokens = sum(clients.map(partial(stream, url, seed), SUBJECTS))
    return tokens / (time.perf_counter() - started)


@click.command()
@click.argument("model")
@click.option("--rounds", default=3)
def main(model: str, rounds: int) -> None:
    command = [sys.executable, "-m", "eagle_tui", "serve", "-m", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            url = next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line)))
            stream(url, 0, "a first request, which waits for the model")
            pairs = [
                (tokens_per_second(url, seed, len(SUBJECTS)), tokens_per_second(url, seed, 1))
                for seed in range(rounds)
            ]
        finally:
            server.terminate()
    print(HEADER)
    report("Four clients at once", "tok/s", pairs, "taking turns")


if __name__ == "__main__":
    main()
