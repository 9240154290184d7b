"""Scripts written against the release's commands, flags, JSON and exit codes."""

import json
import re
import signal
import subprocess
import sys
from importlib.metadata import entry_points

import numpy as np
import pytest

from tests.release import shapes
from tests.release.matching import Each, check
from tests.release.stored import (
    INPUTS,
    KNOWN,
    MODEL,
    expected,
    furnish,
    json_lines,
    json_of,
    succeed,
)
from tests.release.terminal import chatting
from tests.support.shell import COMMAND, eagle

LOADING = (
    "-m --model --preset --offline --no-offline --window --threads --gpu-layers --chat-template "
    "--system --layers --score-prompt --score-max"
)
SAMPLING = (
    f"{LOADING} --seed --temperature --top-k --top-p --min-p --repeat-penalty --max-tokens "
    "--thinking --no-thinking"
)
# What each command's help must name.
HELP = {
    "": f"{SAMPLING} --no-score -h --version -c --continue --open --private --no-private "
    "--reroll-below --reroll-budget ask calibrate completion doctor eval history models "
    "score serve",
    "ask": f"{SAMPLING} --no-score --best-of --min-confidence --json --trace",
    "calibrate": f"{SAMPLING} --limit --show --install --json",
    "completion": "bash zsh fish",
    "doctor": "-m --model",
    "eval": f"{SAMPLING} --out --limit --best-of --methods --third-turn --no-profile --json",
    "history": "export list marks remove rename search",
    "history export": "--json",
    "history list": "--json",
    "history marks": "--questions",
    "history search": "--json",
    "models": "list path pull remove",
    "models list": "--json",
    "score": f"{LOADING} --question --answer --json --trace",
    "serve": f"{SAMPLING} --no-score --host --port --api-key",
}
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SAMPLING_FLAGS = [
    *("--seed", 5, "--temperature", 0.5, "--top-k", 20, "--top-p", 0.9, "--min-p", 0.1),
    *("--repeat-penalty", 1.1, "--max-tokens", 6, "--no-thinking"),
]
LOADED = {"name": MODEL, "backend": str, "gpu_layers": 0, "threads": 1, "window": 1024}
RATED = {"max": 4, "prompt": "criteria", "distribution": [shapes.NUMBER] * 5, "layers": [28, 29]}


@pytest.fixture
def ready(home, smollm):
    return furnish(home, "profiles", weights=smollm())


@pytest.fixture
def loading_flags(ready, tmp_path):
    (ready / "settings.toml").write_text("[presets.mine]\ntop_k = 30\n")
    (tmp_path / "chat.jinja").write_text(TEMPLATE)
    return [
        *("--model", MODEL, "--preset", "mine", "--offline", "--window", 1024, "--threads", 1),
        *("--gpu-layers", 0, "--chat-template", tmp_path / "chat.jinja", "--system", "Be brief."),
        *("--layers", 2, "--score-prompt", "criteria", "--score-max", 4),
    ]


@pytest.mark.parametrize("command", HELP)
def test_the_help_names_every_command_and_flag(command):
    words = re.findall(r"[\w-]+", succeed(*command.split(), "--help").stdout)
    assert set(HELP[command].split()) <= set(words)


def test_the_programs_names_and_version():
    assert "eagle" in entry_points(group="console_scripts").names
    assert re.fullmatch(r"eagle \d\S*\s*", succeed("--version").stdout)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion(shell):
    assert "_EAGLE_COMPLETE" in succeed("completion", shell).stdout


def test_ask_prints_the_answer_alone_and_reads_piped_input(ready):
    flags = ["--temperature", 0, "--min-confidence", 0.01, "--no-offline", "--thinking"]
    done = succeed("ask", *flags, stdin=KNOWN.encode())
    assert "Ukraine" in done.stdout
    assert ("in 10" in done.stdout, "in 10" in done.stderr) == (False, True)


def test_ask_with_every_flag(loading_flags):
    reply = json_of("ask", KNOWN, *loading_flags, *SAMPLING_FLAGS, "--best-of", 3, "--trace")
    candidates = [shapes.CANDIDATE | {"seed": seed} for seed in (5, 6, 7)]
    more = {"model": LOADED, "candidates": candidates, "chosen": int, "trace": shapes.TRACE}
    check(reply, shapes.REPLY | more)
    check(reply["confidence"]["eagle"], RATED)
    winner = reply["candidates"][reply["chosen"]]
    check(reply, {name: winner[name] for name in shapes.CANDIDATE})


def test_an_answer_below_the_least_confidence_is_printed_and_exits_with_3(ready):
    done = eagle("ask", *KNOWN.split(), "--temperature", 0, "--json", "--min-confidence", 1)
    assert done.returncode == 3
    check(json.loads(done.stdout), shapes.REPLY | {"confidence": shapes.CALIBRATED})


def test_ask_without_a_score(ready):
    flags = ["--max-tokens", 2, "--no-score", "--trace", "--json", "--min-confidence", 0]
    done = eagle("ask", KNOWN, *flags)
    assert done.returncode == 3
    off = {"status": "unavailable", "reason_code": "scoring_off", "eagle": None}
    unscored = {"finish": "length", "confidence": shapes.CONFIDENCE | off, "trace": None}
    check(json.loads(done.stdout), shapes.REPLY | unscored)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_exits_with_130(ready):
    command = [*COMMAND, "ask", "Tell a very long story.", "--seed", "1", "--temperature", "1"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process:
        assert process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("ask Hi -m smollm2-1.7b --offline", 1),
        ("doctor -m smollm2-1.7b", 1),
        ("models path smollm2-1.7b", 1),
        ("ask Hi --no-such-flag", 2),
        ("ask Hi --temperature hot", 2),
        ("score --question Q", 2),
        ("eval built-in", 2),
    ],
)
def test_failure_and_misuse(home, arguments, code):
    furnish(home)
    done = eagle(*arguments.split())
    assert done.returncode == code
    assert done.stderr or done.stdout


def test_score_with_every_flag(loading_flags):
    reply = json_of("score", "--question", KNOWN, "--answer", "Kyiv", *loading_flags, "--trace")
    given = {"answer": "Kyiv", "finish": "stop", "seed": None, "confidence": shapes.FOREIGN}
    check(reply, shapes.REPLY | given | {"model": LOADED, "trace": shapes.TRACE})
    check(reply["confidence"]["eagle"], RATED)


def test_score_a_file_with_a_pair_that_is_too_long(ready, tmp_path):
    pairs = tmp_path / "pairs.csv"
    pairs.write_text(f"id,question,answer\na,{KNOWN},Kyiv\nb,{'word ' * 400},No\nc,2 + 2?,5\n")
    done = eagle("score", pairs, "--window", 256, "--json", "--trace")
    assert done.returncode == 1
    scored = {"confidence": shapes.FOREIGN, "trace": shapes.TRACE}
    full = shapes.CONFIDENCE | {"status": "unavailable", "reason_code": "window_full"}
    lines = [
        {"id": "a", "question": KNOWN, "answer": "Kyiv"} | scored,
        {"id": "b", "question": str, "answer": "No", "confidence": full, "trace": None},
        {"id": "c", "question": "2 + 2?", "answer": "5"} | scored,
    ]
    check([json.loads(line) for line in done.stdout.splitlines()], lines)


def test_eval_with_every_flag(loading_flags, tmp_path):
    questions, run = tmp_path / "q.tsv", tmp_path / "run"
    questions.write_text(f"question\tanswer\n{KNOWN}\tKyiv\nWhat is 2 + 2?\t4\n")
    # All but semantic_entropy, which needs an extra and a download.
    methods = "p_true,self_consistency,csl,ablation,layers,prompts,ranges,best_of_5"
    own = ["--limit", 1, "--best-of", 2, "--methods", methods, "--third-turn", "--no-profile"]
    summary = json_of("eval", questions, "--out", run, *own, *loading_flags, *SAMPLING_FLAGS)

    scores = [
        *(*shapes.SCORES, "p_true", "self_consistency", "csl", "range_9", "range_4", "range_1"),
        *(f"prompt_{name}" for name in ("criteria", "terse", "reasoning")),
        *(f"ablation_{a}_{b}" for a in ("last", "probs", "logits") for b in ("max", "mean")),
    ]
    rules = ("meter", "one_sample", "greedy", "majority", "eagle", "likelihood", "any_right")
    heat_map = [[shapes.NUMBER | None] * shapes.LAYERS] * shapes.LAYERS
    check(summary, shapes.SUMMARY | {"model": MODEL, "profile": None, "questions": 1})
    check(summary["methods"], dict.fromkeys(scores, shapes.METHOD))
    check(summary["selection"], dict.fromkeys(rules, shapes.RULE))
    check(summary["layers"], {"auroc": heat_map, "ece": heat_map})

    (record,) = json_lines(run / "records.jsonl")
    check(record, shapes.RECORD | {"candidates": [shapes.SAMPLE] * 2, "chosen": int})
    check(record["scores"], dict.fromkeys(scores, shapes.NUMBER | None) | {"meter": None})
    with np.load(run / record["signals"], allow_pickle=False) as arrays:
        assert arrays["layer_logits_1"].shape == (shapes.LAYERS, 10)
        assert arrays["token_logprobs_1"].shape == arrays["token_entropies_1"].shape
        assert "".join(arrays["token_texts_1"]).strip() == record["candidates"][1]["answer"].strip()
    for name in ("run.json", "summary.json", "report.html", "methods.jsonl"):
        assert (run / name).is_file()


def test_calibrate_takes_every_flag_and_refuses_too_few_questions(loading_flags):
    done = eagle("calibrate", INPUTS / "quiz.csv", "--limit", 2, *loading_flags, *SAMPLING_FLAGS)
    assert (done.returncode, "too few" in done.stderr) == (1, True), done.stderr


def test_the_chat_with_every_flag(loading_flags, home):
    (home / "history.sqlite3").write_bytes((INPUTS.parent / "home/history.sqlite3").read_bytes())
    own = ["-c", "--private", "--reroll-below", 0.5, "--reroll-budget", 2, "--no-score"]
    last = expected("list.json")[0]["id"]
    with chatting(*own, *loading_flags, *SAMPLING_FLAGS) as chat:
        chat.sees(expected(f"{last}.json")["messages"][0]["text"])
        chat.quit()


def test_doctor(ready):
    printed = succeed("doctor", "-m", MODEL).stdout
    assert expected("verdict.json")["profile"] in printed


def test_models(home):
    path = furnish(home) / "models/smollm2-135m.q8_0.gguf"
    listed = json_of("models", "list")
    check(listed, Each(shapes.LISTED_MODEL))
    check([row for row in listed if row["path"]], [{"name": MODEL, "path": str(path)}])
    catalogue = {"qwen3-4b-instruct", "llama3.2-3b", "smollm2-1.7b", "smollm2-360m"}
    assert catalogue <= {row["name"].partition(":")[0] for row in listed}
    assert MODEL in succeed("models").stdout
    for command in ("path", "pull"):
        assert succeed("models", command, MODEL).stdout.splitlines() == [str(path)]
    succeed("models", "remove", MODEL)
    assert not path.exists()
