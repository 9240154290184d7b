"""llama.cpp's own programs, on a given file and threads."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

from eagle_tui.engine.protocol import Request
from eagle_tui.messages import Message
from eagle_tui.settings.schema import DEFAULT_TEMPERATURE, DEFAULT_WINDOW


def messages_of(request: Request) -> Any:
    turns = [Message("system", (request.settings.system,)), *request.messages]
    return [{"role": each.role, "content": each.content} for each in turns]


@dataclass(frozen=True)
class Server:
    pid: int
    client: httpx2.Client

    def ask(self, request: Request, exactly: int | None = None) -> tuple[list[float], str]:
        """The seconds to each piece of the answer, which may have `exactly` so many tokens."""
        body = {"messages": messages_of(request), "stream": True, "seed": request.settings.seed}
        body |= {"chat_template_kwargs": {"enable_thinking": request.settings.thinking}}
        body |= {"max_tokens": request.settings.max_tokens, "temperature": DEFAULT_TEMPERATURE}
        if exactly:
            body |= {"max_tokens": exactly, "ignore_eos": True}
        started, times, answer = time.perf_counter(), [], ""
        with self.client.stream("POST", "/v1/chat/completions", json=body) as response:
            for line in response.raise_for_status().iter_lines():
                if line.startswith("data: {"):
                    times.append(time.perf_counter() - started)
                    answer += json.loads(line[6:])["choices"][0]["delta"].get("content") or ""
        return times, answer


@dataclass(frozen=True)
class Peers:
    tools: Path
    model: Path
    threads: int

    def bench(self, *, depth: int, read: int = 0, written: int = 0) -> float:
        return self.benches(1, depth=depth, read=read, written=written)[0]

    def benches(self, rounds: int, *, depth: int, read: int = 0, written: int = 0) -> list[float]:
        """llama-bench's tokens a second, with `depth` tokens in the cache."""
        flags = f"-t {self.threads} -d {depth} -p {read} -n {written} -r {rounds} -o json".split()
        command = [str(self.tools / "llama-bench"), "-m", str(self.model), *flags]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        return list(json.loads(output)[0]["samples_ts"])

    @contextmanager
    def server(self) -> Iterator[Server]:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        flags = f"-t {self.threads} -c {DEFAULT_WINDOW} --host 127.0.0.1 --port {port}".split()
        command = [str(self.tools / "llama-server"), "-m", str(self.model), "-np", "1", *flags]
        quiet = subprocess.DEVNULL
        url = f"http://127.0.0.1:{port}"
        with (
            subprocess.Popen(command, stdout=quiet, stderr=quiet) as process,
            httpx2.Client(base_url=url, timeout=None, trust_env=False) as client,
        ):
            try:
                while process.poll() is None:
                    with suppress(httpx2.HTTPError):
                        client.get("/health").raise_for_status()
                        break
                    time.sleep(0.2)
                yield Server(process.pid, client)
            finally:
                process.kill()
