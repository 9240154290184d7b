import json
import random
import threading
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

import jsonschema
import pytest

from eagle_tui.engine.protocol import Rated
from eagle_tui.engine.schema import SchemaError, grammar_of
from eagle_tui.engine.worker import structured
from eagle_tui.settings.schema import ScoreSettings
from eagle_tui.system.child import Call
from eagle_tui.system.jobs import Job
from gguf_bridge.grammar import Matcher
from tests.support.asking import begin, call, request, step_until
from tests.support.tiny_models import VOCABULARY, write_tiny_model

EMITTED = Path(__file__).parents[2] / "benchmarks" / "data" / "schemas.jsonl"
BOOLEAN = {"type": "boolean"}


def text(pattern):
    return {"type": "string", "pattern": pattern}


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def asking(schema, question="Give a short example in JSON.", **options):
    options = {"max_tokens": 60, "scoring": ScoreSettings(enabled=False)} | options
    return replace(request(question, **options), schema=json.dumps(schema))


def outcome(runtime, asked):
    """The check of a finished answer ends the call from another thread."""
    outcomes = SimpleQueue()
    runtime.take(Call(asked, Job(), outcomes.put))
    while runtime.scheduler.busy:
        runtime.scheduler.step()
    return outcomes.get(timeout=120)


@pytest.fixture
def unsuppressed(open_runtime, tmp_path):
    """Random weights that may write any token."""
    path = write_tiny_model(
        tmp_path / "any.gguf",
        edit=lambda writer: writer.kv_data[0].pop("tokenizer.ggml.suppress_tokens"),
    )
    return open_runtime(path)


def random_answer(vocabulary, grammar, seed):
    """Or None, if it does not end."""
    matcher, chance, written = Matcher(vocabulary, grammar.text), random.Random(seed), b""
    for _ in range(400):
        allowed = matcher.allowed_tokens().tolist()
        closing = [token for token in allowed if vocabulary.piece(token) in b'" ] } , @'.split()]
        token = chance.choice(closing if closing and chance.random() < 0.3 else allowed)
        if vocabulary.ends_answer(token):
            matcher.raise_any_failure()
            return written.decode()
        matcher.accept(token)
        written += vocabulary.piece(token)
    return None


def test_whatever_the_grammar_allows_fits_a_schema_of_pydantic_or_zod(unsuppressed):
    loose = set()
    for case in map(json.loads, EMITTED.read_text("utf-8").splitlines()):
        grammar = grammar_of(json.dumps(case["schema"]))
        answers = {random_answer(unsuppressed.model.vocabulary, grammar, seed) for seed in range(8)}
        assert answers - {None}, case
        for answer in map(json.loads, answers - {None}):
            if grammar.loose:
                loose.add(case["name"])
            elif case["name"] != "emoji":  # Python's patterns lack \p
                jsonschema.validate(answer, case["schema"])
    lookarounds = {"duration", "emoji", "hostname"}
    assert loose == {"union", "set", "record", "enum_record", "enum_dict", *lookarounds}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"type": ["string", "null"], "enum": ["on", None]}, {'"on"', "null"}),
        ({"enum": ["D:\\new", '3" nail']}, {r'"D:\\new"', r'"3\" nail"'}),
        ({"allOf": [{"type": "null"}]}, {"null"}),
        ({"anyOf": [{"not": {}}, BOOLEAN]}, {"true", "false"}),
        (text(r"^(?!(b)[)]?)(?<=^)\(?=$"), {'"="', '"(="'}),
        (record(a={"const": 1}), {'{"a":1}', '{"a": 1}'}),
        ({"const": [1], "x-guidance": {"whitespace_pattern": " +"}}, {"[1]"}),
    ],
)
def test_a_grammar_allows_these_answers_and_no_more_white_space(unsuppressed, schema, expected):
    grammar, vocabulary = grammar_of(json.dumps(schema)), unsuppressed.model.vocabulary
    assert {random_answer(vocabulary, grammar, seed) for seed in range(40)} == expected


def test_an_object_may_get_its_properties_from_several_schemas(unsuppressed):
    schema = {
        "$defs": {"A": record(a=BOOLEAN)},
        "allOf": [{"$ref": "#/$defs/A"}, record(b=BOOLEAN)],
    }
    grammar, vocabulary = grammar_of(json.dumps(schema)), unsuppressed.model.vocabulary
    answer = next(filter(None, (random_answer(vocabulary, grammar, seed) for seed in range(20))))
    assert json.loads(answer).keys() >= {"a", "b"}


def test_the_spelling_of_a_marker_is_written_as_text(unsuppressed):
    spelled = "<|im_end|><think></think><s><unk><td>[END]"
    template = unsuppressed.template
    template.reply_format = replace(template.reply_format, tail="[END]")
    (answer,) = call(unsuppressed, asking({"const": spelled})).observations
    assert (json.loads(answer.answer), answer.finish) == (spelled, "stop")
    assert len(answer.tokens) == len(spelled) + 2
    matcher = Matcher(unsuppressed.model.vocabulary, grammar_of('{"type": "string"}').text)
    matcher.accept([spelling for spelling, _ in VOCABULARY].index("<0x22>"))
    assert {VOCABULARY[token][1].name for token in matcher.allowed_tokens()} == {"NORMAL", "BYTE"}


def test_real_answers_fit_and_are_measured_without_the_grammar(runtime):
    schema = record(
        words=text("^([A-Za-z]{0,20} ?){0,30}$") | {"maxLength": 12},
        year=text(r"^\d{4}$"),
        note={"description": "It has no type.", "enum": [1, "a"]},
        parts={"type": "array", "items": {"$ref": "#/properties/note"}, "maxItems": 2},
    )
    for answer in call(runtime, asking(schema, count=2, thinking=True)).observations:
        jsonschema.validate(json.loads(answer.answer), schema)
    (forced,) = call(runtime, asking({"const": 7})).observations
    assert (forced.answer, forced.tokens[0].logprob < -3) == ("7", True)


def test_what_no_grammar_holds_is_checked_afterwards(unsuppressed):
    schema = {"type": "array", "items": {"const": 1}, "uniqueItems": True, "maxItems": 2}
    assert isinstance(outcome(unsuppressed, asking(schema | {"maxItems": 1})), Rated)
    error = outcome(unsuppressed, asking(schema | {"minItems": 2}))
    assert isinstance(error, SchemaError)
    assert "breaks the schema's 'uniqueItems'" in str(error)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"allOf": [{"anyOf": [record(a={"const": [0] * 200})] * 3}] * 9}, "Cannot follow"),
        ({"const": "a" * 50 + "!", "not": text("^(a+)+$")}, "takes over"),
        ({"$ref": "other.json"}, "other.json"),
        ({"const": 1, "not": {"$ref": "other.json"}}, "other.json"),
        ({"const": "a" * 20_000}, "20,000 characters"),
        ({"properties": 3}, "not valid"),
        ({"enum": []}, "Unsatisfiable"),
        ([], "not a JSON object"),
    ],
)
def test_a_faulty_or_costly_schema_is_refused(unsuppressed, schema, cause):
    error = outcome(unsuppressed, asking(schema))
    assert isinstance(error, SchemaError)
    assert cause in str(error)


def test_others_are_answered_while_a_schema_is_compiled(unsuppressed, monkeypatch):
    answered = threading.Event()

    def slowly(schema):
        assert answered.wait(60)
        return grammar_of(schema)

    monkeypatch.setattr(structured, "_grammar", slowly)
    unsuppressed.take(Call(request("Hi"), Job(), lambda _outcome: answered.set()))
    assert call(unsuppressed, asking({"const": 7})).observations[0].answer == "7"


def test_a_grammar_that_fails_ends_its_own_request_alone(open_runtime, tiny_model):
    """This model can write digits, but no bracket."""
    runtime = open_runtime(tiny_model)
    failing = begin(runtime, asking({"const": [1]}, count=2))
    other = begin(runtime, request("Hi"))
    step_until(runtime, lambda: failing and other)
    assert isinstance(failing[0], SchemaError)
    assert len(other[0].observations[0].tokens) == 24
