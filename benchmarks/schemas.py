"""How many answers fit their schemas, as Pydantic and Zod emit them for invented types.

uv run python benchmarks/schemas.py [URL]      # of a running `eagle serve`
"""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import click
import httpx2
import jsonschema

SCHEMAS = Path(__file__).with_name("data") / "schemas.jsonl"


def verdict(url: str, name: str, schema: dict[str, Any]) -> tuple[str, str]:
    body = {
        "messages": [{"role": "user", "content": f"Give a short example in JSON: {name}."}],
        "response_format": {"type": "json_schema", "json_schema": {"schema": schema}},
        "max_tokens": 100,
        "seed": 1,
    }
    reply = httpx2.post(f"{url}/chat/completions", json=body, timeout=300, trust_env=False).json()
    if "error" in reply:
        return "error", reply["error"]["message"]
    (choice,) = reply["choices"]
    answer = choice["message"]["content"]
    if choice["finish_reason"] != "stop":
        return "cut off", answer
    try:
        jsonschema.validate(json.loads(answer), schema)
    except (ValueError, jsonschema.ValidationError):
        return "invalid", answer
    except jsonschema.SchemaError:
        return "not checked", answer
    return "valid", answer


@click.command()
@click.argument("url", default="http://127.0.0.1:8080/v1")
def main(url: str) -> None:
    counts: Counter[str] = Counter()
    for case in map(json.loads, SCHEMAS.read_text("utf-8").splitlines()):
        found, text = verdict(url, case["name"], case["schema"])
        counts[found] += 1
        if found != "valid":
            print(f"{found}: {case['source']}, {case['name']}: {text[:150]!r}", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
