"""A real `eagle serve` on a free port of loopback."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
import openai
import psutil

from tests.support.shell import COMMAND


@dataclass
class Served:
    url: str
    process: psutil.Process

    def client(self, key="none"):
        return openai.OpenAI(base_url=self.url, api_key=key, max_retries=0, timeout=300)

    def post(self, route="chat/completions", timeout=300, **options):
        return httpx2.post(f"{self.url}/{route}", timeout=timeout, trust_env=False, **options)


@contextmanager
def serving(model, *flags):
    command = [*COMMAND, "serve", "-m", str(model), "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", first_line := process.stderr.readline())
            assert url, first_line
            yield Served(url[0], psutil.Process(process.pid))
        finally:
            process.terminate()
        assert "Traceback" not in (said := process.stderr.read()), said
