"""SmolLM2 was never taught to close a thought, so it shows what Eagle does with one left open."""

import pytest

from eagle_tui.engine.protocol import Delta, EndThought
from eagle_tui.settings.schema import AnswerSettings
from eagle_tui.system.jobs import Job
from tests.support.asking import LONG_STORY, ask, begin, judged, request, step_until
from tests.support.tiny_models import CHATML

THINKS = CHATML.replace("assistant\n{% endif %}", "assistant\n<think>\n{% endif %}")


@pytest.fixture
def thinker(open_runtime, smollm):
    return open_runtime(smollm(), chat_template=THINKS)


def test_a_model_answers_at_once_unless_it_is_asked_to_think(thinker, runtime):
    best = ask(thinker, "What is the capital of France?").best
    assert (bool(best.answer), best.thinking) == (True, None)
    assert (thinker.info.can_think, runtime.info.can_think) == (True, False)


@pytest.mark.parametrize("question", [LONG_STORY, "What is the capital of France?"])
def test_a_thought_that_runs_long_or_breaks_off_is_closed_and_answered(thinker, question):
    events = []
    best = ask(thinker, question, Job(events.append), thinking=True, max_tokens=40).best
    assert (best.cut_thought, bool(best.answer), len(best.all_tokens) <= 40) == (True, True, True)
    assert 0 < len(best.thinking_tokens) <= 30
    deltas = [each for each in events if isinstance(each, Delta)]
    assert "".join(each.thinking for each in deltas) == best.thinking
    assert "".join(each.answer for each in deltas) == best.answer


def test_a_thought_ends_when_the_user_says_so_and_the_next_one_does_not(thinker):
    events, asked = [], request(LONG_STORY, thinking=True, max_tokens=40)
    outcomes = begin(thinker, asked, Job(events.append))
    step_until(thinker, lambda: sum(isinstance(each, Delta) for each in events) == 5)
    begin(thinker, EndThought())
    step_until(thinker, lambda: outcomes)
    assert len(judged(outcomes[0]).best.thinking_tokens) == 6
    assert len(ask(thinker, LONG_STORY, thinking=True, max_tokens=40).best.thinking_tokens) == 30


def test_a_thought_is_drawn_as_the_makers_ask_unless_the_user_chose_otherwise():
    usual, own = AnswerSettings().thought_sampling, AnswerSettings(temperature=0, min_p=0.2)
    assert (usual.temperature, usual.top_p, usual.min_p) == (0.6, 0.95, 0)
    assert (own.thought_sampling.temperature, own.thought_sampling.min_p) == (0, 0.2)
