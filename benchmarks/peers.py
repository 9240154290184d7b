"""llama.cpp's own programs, and llama-cpp-python's `Llama`, on a given file and threads."""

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

    def ask(self, request: Request) -> tuple[float, str]:
        """The seconds to the first token, and the answer."""
        body = {"messages": messages_of(request), "stream": True, "seed": request.settings.seed}
        body |= {"max_tokens": request.settings.max_tokens, "temperature": DEFAULT_TEMPERATURE}
        started, times, answer = time.perf_counter(), [], ""
        with self.client.stream("POST", "/v1/chat/completions", json=body) as response:
            for line in response.raise_for_status().iter_lines():
                if line.startswith("data: {"):
                    times.append(time.perf_counter() - started)
                    answer += json.loads(line[6:])["choices"][0]["delta"].get("content") or ""
        return times[0], answer


@dataclass(frozen=True)
class Peers:
    tools: Path
    model: Path
    threads: int

    def bench(self, *, depth: int, read: int = 0, written: int = 0) -> float:
        """llama-bench's tokens a second, with `depth` tokens in the cache."""
        flags = f"-t {self.threads} -d {depth} -p {read} -n {written} -r 1 -o json".split()
        command = [str(self.tools / "llama-bench"), "-m", str(self.model), *flags]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        return float(json.loads(output)[0]["avg_ts"])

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

    def llama_class(self, request: Request) -> float:
        """The tokens a second that `Llama` streams."""
        from llama_cpp import Llama

        model = Llama(
            str(self.model),
            n_ctx=DEFAULT_WINDOW,
            n_gpu_layers=-1,
            n_threads=self.threads,
            n_threads_batch=self.threads,
            verbose=False,
        )
        chunks: Any = model.create_chat_completion(
            messages_of(request),
            max_tokens=request.settings.max_tokens,
            temperature=DEFAULT_TEMPERATURE,
            seed=request.settings.seed,
            stream=True,
        )
        times = [time.perf_counter() for c in chunks if "content" in c["choices"][0]["delta"]]
        model.close()
        return (len(times) - 1) / (times[-1] - times[0])
