"""The paper's three test splits, downloaded on request, and the child that fetches them."""

import json
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from eagle_tui.errors import EagleError
from eagle_tui.system.child import Child, serve
from eagle_tui.system.jobs import Job
from eagle_tui.system.paths import home

PAPER_SETS = {
    "triviaqa": ("mandarjoshi/trivia_qa", "rc.nocontext/validation-00000-of-00001.parquet"),
    "gsm8k": ("openai/gsm8k", "main/test-00000-of-00001.parquet"),
    "mmlu": ("cais/mmlu", "all/test-00000-of-00001.parquet"),
}
_COLUMNS = ("question_id", "question", "choices", "answer")


def ensure_paper_set(name: str, job: Job, *, offline: bool) -> Path:
    """The split as JSON Lines with the publisher's fields. Only the first use needs the network."""
    path = _path(name)
    if path.is_file():
        return path
    if offline:
        raise EagleError(f"The {name} questions are not on disk, and --offline forbids a download.")
    if find_spec("pyarrow") is None:
        raise EagleError(
            f"The {name} questions come as Parquet, which needs Eagle's `datasets` extra. In a "
            "clone, run: uv run --extra datasets eagle eval ... (or: uv tool install '.[datasets]')"
        )
    with closing(Child(__name__, "The download")) as child:
        child.wait(child.begin(name), job)
    return path


def _path(name: str) -> Path:
    return home() / "questions" / f"{name}.jsonl"


def _fetch(name: str, job: Job) -> None:
    from pyarrow import parquet

    from eagle_tui.models.download import describe, download

    repo, filename = PAPER_SETS[name]
    path = _path(name)
    remote = describe(repo, filename, path.parent / "unfinished" / name, repo_type="dataset")
    try:
        download([remote], job.emit)
        table = parquet.read_table(remote.target)
        rows = table.select([column for column in _COLUMNS if column in table.column_names])
        # TriviaQA repeats a question for each source of evidence.
        unique = {row.get("question_id", index): row for index, row in enumerate(rows.to_pylist())}
        draft = remote.target.with_suffix(".jsonl")
        draft.write_text("".join(json.dumps(row) + "\n" for row in unique.values()), "utf-8")
        draft.replace(path)
        remote.target.unlink()
    except OSError as error:
        raise EagleError(
            f"Cannot store {path}: {error}. Free some disk space, or set EAGLE_HOME."
        ) from error


if __name__ == "__main__":
    serve(_fetch)
