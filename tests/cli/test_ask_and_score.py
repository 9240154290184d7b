import json
import signal
import subprocess
import sys

import numpy as np
import pytest

from tests.support.shell import COMMAND, eagle

FRANCE = "What is the capital of France?"


def test_the_answer_goes_to_stdout_and_the_meter_to_stderr(smollm):
    done = eagle("ask", "-m", smollm(), "--temperature", 0, FRANCE)
    assert (done.returncode, done.stdout) == (0, "The capital of France is Paris.\n")
    assert "not calibrated · self-rating" in done.stderr


def test_the_json_object(smollm):
    arguments = ["--json", "--trace", "--best-of", 3, "--seed", 7, "--layers", 3, "--max-tokens", 9]
    result = json.loads(eagle("ask", "-m", smollm(), *arguments, FRANCE).stdout)
    fields = {"answer", "author", "thinking", "finish", "shortened", "seed", "confidence", "checks"}
    more = {"model", "candidates", "chosen", "timing", "trace", "sources", "notices"}
    assert set(result) == fields | more
    assert [candidate["seed"] for candidate in result["candidates"]] == [7, 8, 9]
    assert result["candidates"][result["chosen"]] == {field: result[field] for field in fields}
    assert result["model"]["name"] == smollm().name
    seconds = {"load_s", "prompt_s", "answer_s", "score_s", "meter_s"}
    assert set(result["timing"]) == seconds | {"prompt_tokens", "cached_tokens", "answer_tokens"}

    confidence = result["confidence"]
    assert (confidence["status"], confidence["reason_code"]) == ("uncalibrated", "no_profile")
    assert confidence["probability"] is confidence["profile"] is None
    weights = np.exp(np.mean(result["trace"]["layer_logits"][-3:], axis=0))
    assert confidence["eagle"] == {
        "score": pytest.approx(weights @ np.arange(10) / weights.sum()),
        "max": 9,
        "prompt": "terse",
        "distribution": pytest.approx(weights / weights.sum()),
        "layers": [27, 28, 29],
        "is_telling": True,
    }


def test_all_of_piped_input_joins_the_question(tiny_model):
    def tokens(*arguments, stdin=b""):
        flags = ["-m", tiny_model, "--json", "--trace", "--seed", 1, "--max-tokens", 2]
        return json.loads(eagle("ask", *flags, *arguments, stdin=stdin).stdout)["trace"]["tokens"]

    piped = tokens("Sum", "up:", stdin="\ufeffone\r\n\r\n/two\r\n".encode())
    assert piped == tokens("Sum up:\n\none\n\n/two")


def test_score_with_the_users_own_prompt_and_template(tiny_model, tmp_path):
    (tmp_path / "own.toml").write_text('request = "0 to {max}?"\nprefill = "("')
    (tmp_path / "own.jinja").write_text("{% for m in messages %}{{ m.content }}:{% endfor %}")
    flags = ["score", "-m", tiny_model, "--question", "Q", "--answer", "A", "--system", ""]
    flags += ["--score-prompt", tmp_path / "own.toml", "--chat-template", tmp_path / "own.jinja"]
    result = json.loads(eagle(*flags, "--score-max", 4, "--json", "--trace").stdout)
    assert (result["answer"], result["seed"]) == ("A", None)
    assert result["confidence"]["eagle"]["prompt"] == "own.toml"
    assert len(result["trace"]["tokens"]) == 1 + len(" Q:A:0 to 4?:(")
    score = result["confidence"]["eagle"]["score"]
    assert f"self-rating {score:.1f} / 4" in eagle(*flags, "--score-max", 4).stdout


def test_a_self_rating_never_meets_min_confidence(tiny_model):
    done = eagle("ask", "-m", tiny_model, "--max-tokens", 4, "--min-confidence", 0, "Hi")
    assert (done.returncode, len(done.stdout)) == (3, 5)
    assert "no calibrated probability" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "stdin", "code", "cause"),
    [
        (["ask", "  "], b"", 2, "question is empty"),
        pytest.param(["ask"], b"x " * 600_000, 2, "over the limit", id="huge"),
        (["ask"], b"\xff\xfe\x00", 2, "not text"),
        (["ask", "Hi"], b"a\0b", 2, "not text"),
        (["ask", "Hi", "--chat-template", "x" * 5000], b"", 1, "Cannot read the chat template"),
        (["ask", "Hi"], b"", 1, "no model on disk"),
        (["ask", "Hi", "-m", "gone\x1b[2J.gguf"], b"", 1, "gone␛[2J.gguf"),
        (["ask", "Hi", "-m", __file__], b"", 1, "is not a GGUF file"),
        (["ask", "Hi", "-m", "smollm2-135m", "--offline"], b"", 1, "eagle models pull"),
        (["ask", "Hi", "--temperature", "nan"], b"", 2, "must be a number"),
        (["ask", "Hi", "--best-of", 0], b"", 2, "--best-of"),
        (["ask", "Hi", "--best-of", 2, "--no-score"], b"", 2, "--no-score"),
        (["ask", "Hi", "--chat-template", "gone.jinja"], b"", 1, "gone.jinja"),
        (["score", "--question", "Q", "--answer", ""], b"", 2, "answer is empty"),
        (["doctor", "\x1b]0;x"], b"", 2, "␛]0;x"),
        ([], b"", 2, "needs a terminal"),
    ],
)
def test_bad_input(arguments, stdin, code, cause):
    done = eagle(*arguments, stdin=stdin)
    assert (done.returncode, done.stdout) == (code, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("-m x --no-offline ask Hi", "Put --model, --no-offline after the command: eagle ask"),
        (
            "-m x --private ask Hi",
            "`eagle ask` has no --private. Leave it out",
        ),
        ("--open 1 score", "`eagle score` has no --open"),
        ("--seed 1 score", "`eagle score` has no --seed"),
        ("ask Hi --private", "put it after: `eagle` alone (the chat)."),
        ("--trace ask Hi", "put it after: `eagle ask`, `eagle score`."),
        ("history --questions marks", "put it after: `eagle history marks`."),
        ("ask --sed 1", "No such option"),
    ],
)
def test_a_misplaced_flag_gets_advice_that_works(typed, advice):
    done = eagle(*typed.split())
    assert done.returncode == 2
    assert advice in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("sent", [b"", b"a beginning"])
def test_a_silent_pipe_is_named_and_ctrl_c_ends_the_wait(sent):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*COMMAND, "ask", "Hi"], **pipes) as process:
        process.stdin.write(sent)
        assert b"`< /dev/null`" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read().strip()) == (130, b"Stopped.")


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals and pipes")
@pytest.mark.parametrize("interruption", ["ctrl-c", "closed pipe"])
def test_an_interrupted_answer_ends_quietly(smollm, interruption):
    command = [*COMMAND, "ask", "-m", smollm(), "--seed", "1", "Write a very long story."]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process:
        assert process.stdout.read(10)
        if interruption == "ctrl-c":
            process.send_signal(signal.SIGINT)
            expected = 130, b"no score\nStopped before the answer was scored.\n"
        else:
            process.stdout.close()
            expected = 1, b""
        assert (process.wait(), process.stderr.read()) == expected
