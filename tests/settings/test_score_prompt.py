import pytest

from eagle_tui.errors import EagleError
from eagle_tui.settings.score_prompt import SCORE_MAXIMA, built_in_prompts, load_score_prompt

OWN = 'request = """Sure?\n0 to {max}, as {"a": 1}"""\nprefill = "["\n'


@pytest.mark.parametrize("maximum", SCORE_MAXIMA)
def test_every_built_in_prompt_states_its_range(maximum):
    assert built_in_prompts() == ["criteria", "reasoning", "terse"]
    for name in built_in_prompts():
        request = load_score_prompt(name, maximum).request
        assert "{" not in request
        assert max(int(c) for c in request if c.isdigit()) == maximum


@pytest.mark.parametrize(
    "saved", [OWN, "\ufeff" + OWN, OWN.replace("\n", "\r\n"), OWN.replace("request", "Request")]
)
def test_a_users_file_as_editors_save_it(tmp_path, saved):
    path = tmp_path / "mine.toml"
    path.write_bytes(saved.encode())
    prompt = load_score_prompt(str(path), 4)
    assert (prompt.name, prompt.prefill) == ("mine.toml", "[")
    assert prompt.request == 'Sure?\n0 to 4, as {"a": 1}'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "one of: criteria, reasoning, terse"),
        (b"request = ", "Invalid value"),
        (b"", "'request' is missing"),
        (b"request = 3", "'request' must be text"),
        (OWN.encode() + b"prefil = 'x'", "'prefil' is not one of"),
        (OWN.encode() + b"version = 2", "reads version 1"),
        (OWN.encode() + b"reasoning_tokens = -1", "negative"),
        (OWN.encode() + b"version = '1'", "'version' must be a whole number"),
        (OWN.encode() + b"reasoning_prefill = 'Hm'", "needs 'reasoning_tokens'"),
        (b"request = '{criteria}'\nprefill = 'x'", "top score 9"),
        (b"request = 'Rate 0 to 4'\nprefill = 'x'", "never names the top score 9"),
        (b"a\0b", "is not text"),
        pytest.param(b"version = " + b"9" * 5000, "too many digits (at line 1)", id="digits"),
        pytest.param(b"version = 0x" + b"f" * 5000, "reads version 1", id="hex version"),
        pytest.param(OWN.encode() + b"reasoning_tokens = 0x" + b"f" * 5000, "or over", id="hex"),
        pytest.param(b"request = " + b"[" * 30_000, "nested too deeply", id="brackets"),
        pytest.param(b"a." * 30_000 + b"a = 1", "nested too deeply", id="dots"),
        pytest.param(b"#" * 70_000, "over the limit", id="huge"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, cause):
    path = tmp_path / "mine.toml"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(EagleError) as caught:
        load_score_prompt(str(path))
    assert cause in str(caught.value)
    assert str(path) in str(caught.value)
