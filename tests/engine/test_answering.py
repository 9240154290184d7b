import pytest

from eagle_tui.engine.protocol import Delta, Planned, Reading, Written
from eagle_tui.errors import EagleError
from eagle_tui.settings.schema import ScoreSettings
from eagle_tui.settings.score_prompt import load_score_prompt
from eagle_tui.system.jobs import Job
from tests.support.asking import LONG_STORY, ask, cancelling_at
from tests.support.tiny_models import CHATML, write_tiny_model

QUESTIONS = ["Name a colour.", "Tell me about the sea.", "And the sky?", "Why?", "Sum it up."]


def converse(runtime, scoring):
    """Each turn's answers, and the exact logits that a further question would start from."""
    history, answers = [], []
    for turn, question in enumerate(QUESTIONS):
        count = 3 if turn == 2 else 1
        reply = ask(runtime, question, history=history, temperature=1, count=count, scoring=scoring)
        answers.append([candidate.answer for candidate in reply.candidates])
        history.append((question, reply.candidates[-1].answer))
    ask(runtime, "Go on.", history=history, max_tokens=1, scoring=ScoreSettings(enabled=False))
    return answers, runtime.context.logits(-1)[:300].tolist()


@pytest.mark.parametrize(
    ("model", "prompt"),
    [
        ("real", "criteria"),
        pytest.param("real", "reasoning", marks=pytest.mark.slow),
        ("gemma2", "criteria"),
        ("lfm2", "criteria"),
    ],
)
def test_scoring_leaves_no_trace(open_runtime, smollm, tmp_path, model, prompt):
    path = smollm() if model == "real" else write_tiny_model(tmp_path / "m.gguf", model)
    on, off = (ScoreSettings(load_score_prompt(prompt), enabled=flag) for flag in (True, False))
    assert converse(open_runtime(path), on) == converse(open_runtime(path), off)


def test_a_follow_up_reads_only_what_is_new(runtime):
    question = "What is the capital of France?"
    first = ask(runtime, question)
    second = ask(runtime, "What river runs through it?", history=[(question, first.best.answer)])
    assert second.timing.cached_tokens == first.timing.prompt_tokens + first.timing.answer_tokens


def test_a_model_that_cannot_rewind_still_reuses_its_history(open_runtime, tmp_path):
    runtime = open_runtime(write_tiny_model(tmp_path / "m.gguf", "lfm2"))
    first = ask(runtime, "Hello", temperature=0)
    follow_up = ask(runtime, "More", history=[("Hello", first.best.answer)], temperature=0)
    assert follow_up.timing.cached_tokens == first.window_used - 1  # a cut-off token is never read
    edited = ask(runtime, "More", history=[("Hello", "other")], temperature=0)
    assert edited.timing.cached_tokens == 0
    fresh = open_runtime(tmp_path / "m.gguf")
    again = ask(fresh, "More", history=[("Hello", first.best.answer)], temperature=0)
    assert again.best.answer == follow_up.best.answer


def test_the_stream_is_the_answer_and_the_seed_repeats_it(runtime):
    events = []
    best = ask(runtime, LONG_STORY, Job(events.append), seed=None, temperature=1).best
    assert "".join(e.answer for e in events if isinstance(e, Delta)) == best.answer
    assert ask(runtime, LONG_STORY, seed=best.seed, temperature=1).best.answer == best.answer


def test_sampling_controls_act(runtime):
    def answer(**settings):
        return ask(runtime, LONG_STORY, **settings).best.answer

    greedy = answer(temperature=0)
    assert answer(temperature=2) != greedy
    assert answer(temperature=0, repeat_penalty=5, max_tokens=40)[: len(greedy)] != greedy
    for narrowing in ({"top_k": 1}, {"top_p": 0}, {"min_p": 1}):
        assert answer(temperature=2, **narrowing) == greedy


def test_candidates_share_each_decode_and_the_most_confident_is_chosen(runtime, monkeypatch):
    decode, widths = runtime.context.decode, []
    monkeypatch.setattr(runtime.context, "decode", lambda b, _: widths.append(len(b)) or decode(b))
    reply = ask(runtime, LONG_STORY, count=5, max_tokens=12)
    texts = [[each.answer[: token.end] for token in each.tokens] for each in reply.candidates]
    different = [len(set(beginnings)) for beginnings in zip(*texts, strict=True)]
    assert widths[1:12] == different[:11]  # what they have written alike is read once
    assert different[0] < different[10]
    assert [(c.seed, c.finish) for c in reply.candidates] == [(s, "length") for s in range(1, 6)]
    scores = [candidate.confidence.eagle.score for candidate in reply.candidates]
    assert len(set(scores)) == len({candidate.answer for candidate in reply.candidates}) > 1
    assert scores[reply.chosen] == max(scores)


def test_candidates_too_long_to_share_the_window_are_still_whole(open_runtime, tiny_model):
    def answers(window):
        runtime = open_runtime(tiny_model, window=window)
        reply = ask(runtime, "Hi", system="", count=5, max_tokens=250, temperature=2, top_k=0)
        assert len({candidate.answer for candidate in reply.candidates}) == 5
        assert all(candidate.confidence.eagle for candidate in reply.candidates)
        return [candidate.answer for candidate in reply.candidates]

    tight = answers(512)
    assert [len(answer) for answer in tight] == [250] * 5
    assert [answer[:20] for answer in tight] == [answer[:20] for answer in answers(2048)]


@pytest.mark.parametrize("architecture", ["llama", "lfm2"])
def test_samples_that_begin_alike_are_those_of_each_seed(open_runtime, tmp_path, architecture):
    runtime = open_runtime(write_tiny_model(tmp_path / "m.gguf", architecture))
    sampling = {"temperature": 1, "top_k": 2, "max_tokens": 8}
    together = [each.answer for each in ask(runtime, "Hi", count=5, **sampling).candidates]
    alone = [ask(runtime, "Hi", seed=seed, **sampling).best.answer for seed in range(1, 6)]
    assert together == alone
    assert len({answer[0] for answer in together}) < len(set(together))


def test_a_full_window_drops_the_oldest_turns_seldom_and_says_so(open_runtime, smollm):
    runtime = open_runtime(smollm(), window=512)
    history, drops = [], [0]
    for number in range(12):
        events, question = [], f"Fact {number}: the river is wide. " * 4
        reply = ask(runtime, question, Job(events.append), history=history, dropped=drops[-1])
        assert isinstance(events[0], Planned)
        drops.append(events[0].dropped)
        seen = b"".join(map(runtime.model.vocabulary.piece, reply.best.trace.tokens)).decode()
        assert "Answer directly" in seen
        assert all((f"user\n{q}" in seen) == (i >= drops[-1]) for i, (q, _) in enumerate(history))
        history.append((question, reply.best.answer))
    assert drops == sorted(drops)
    assert 2 <= len(set(drops)) <= 4


def test_an_answer_that_fills_the_window_is_cut_off_and_still_scored(open_runtime, tiny_model):
    best = ask(open_runtime(tiny_model, window=512), "Hi", max_tokens=9999).best
    assert (best.finish, best.confidence.status) == ("length", "uncalibrated")


@pytest.mark.parametrize(("words", "cause"), [(1000, "takes 1,0"), (190_000, "first 8,192 of")])
def test_an_oversized_question_is_refused_and_the_engine_goes_on(runtime, words, cause):
    with pytest.raises(EagleError, match=f"too long.*{cause}.*1,024-token window.*--window"):
        ask(runtime, "word " * words)
    assert ask(runtime, "Hi").best.answer


@pytest.mark.parametrize(
    ("event", "nth", "finish"),
    [(Reading, 1, "cancelled"), (Delta, 5, "cancelled"), (Written, 1, "length")],
)
def test_a_cancel_keeps_the_text_and_shows_no_score(runtime, event, nth, finish):
    job, events = cancelling_at(event, nth)
    best = ask(runtime, "Well. " * (150 if event is Reading else 0) + LONG_STORY, job).best
    deltas = [e.answer for e in events if isinstance(e, Delta)]
    assert len(deltas) == {Reading: 0, Delta: 5, Written: 24}[event]
    assert (best.answer, best.finish) == ("".join(deltas), finish)
    assert (best.confidence.reason_code, best.confidence.eagle) == ("cancelled", None)
    follow_up = ask(runtime, "Go on.", history=[(LONG_STORY, best.answer)]).best
    seen = b"".join(map(runtime.model.vocabulary.piece, follow_up.trace.tokens)).decode()
    assert (f"assistant\n{best.answer}<|im_end|>" in seen) == bool(best.answer)


def test_a_turn_without_an_answer_does_not_break_a_strict_template(open_runtime, tiny_model):
    strict = (
        "{% for m in messages %}{% if (m.role == 'user') != (loop.index0 % 2 == 0) or not "
        "m.content %}{{ raise_exception('roles must alternate') }}{% endif %}{% endfor %}"
    )
    runtime = open_runtime(tiny_model, chat_template=strict + CHATML)
    assert ask(runtime, "Again", history=[("First", "")]).best.confidence.eagle


def test_thinking_that_never_ends_is_no_answer_and_gets_no_meter(open_runtime, tiny_model):
    template = CHATML + "{% if add_generation_prompt %}<think>{% endif %}"
    runtime = open_runtime(tiny_model, chat_template=template)
    best = ask(runtime, "Hi", thinking=True, max_tokens=1).best  # with more, it is closed in time
    assert (len(best.thinking), best.answer) == (1, "")
    assert best.confidence.reason_code == "no_answer"
