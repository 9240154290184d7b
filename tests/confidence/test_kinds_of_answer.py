import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.answering.recall import Recall
from eagle_tui.claims.declining import says_document_lacks_it
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.explanation import explain
from eagle_tui.confidence.linear import logit
from eagle_tui.confidence.meter import Meter, find_meter
from eagle_tui.confidence.profiles.files import install_profile
from eagle_tui.confidence.signals.answers import signals_of
from eagle_tui.confidence.signals.claim import claim_of
from eagle_tui.confidence.wording import describe, headline
from eagle_tui.messages import (
    RATING_PENDING,
    Attachment,
    EarlierAnswer,
    from_assistant,
    from_pairs,
    from_user,
)
from tests.support.profiles import (
    SETUP,
    candidate,
    first_profile,
    of_kind,
    profile_by_kind,
    state_of,
)

METER = Meter(profile_by_kind())
NOTE = Attachment("note.txt", "The boiler was serviced in March. The door code is 4471.")


def judged(question, *answers, history=(), meter=METER):
    parts = question if isinstance(question, tuple) else (question,)
    candidates, winner = meter.judge((*from_pairs(history), from_user(*parts)), answers)
    return candidates[winner]


def after(first, doubt, kind, question, answer, own_doubt=0.001):
    """The confidence of a first answer, and of a later one."""
    opening = judged("When did Vell die?", of_kind("facts", first, doubt))
    later = of_kind(kind, answer, own_doubt, earlier=(opening.as_earlier(),))
    history = [("When did Vell die?", first)]
    return opening.confidence, judged(question, later, history=history).confidence


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("languages", "not checked on other languages"),
        ("premises", "check what the question assumes"),
        ("sums", "not checked on sums and word problems"),
    ],
)
def test_a_kind_that_has_not_passed_is_named_and_has_no_number_or_slider(kind, words):
    confidence = judged("Q", of_kind(kind), meter=Meter(profile_by_kind(["facts"]))).confidence
    assert (confidence.probability, confidence.reason_code, confidence.kind) == (
        None,
        "not_covered",
        kind,
    )
    assert headline(confidence).startswith(f"{words} · self-rating")


def test_a_question_like_none_of_the_kinds_is_not_taken_for_the_nearest():
    faint = of_kind("facts")
    faint = replace(faint, question_state=0.3 * faint.question_state)
    assert judged("Q", faint).confidence.kind == "other"


def test_the_probability_does_not_wait_for_the_self_rating():
    early, late = (
        judged("Q", of_kind("facts", **more)) for more in ({"rating": RATING_PENDING}, {})
    )
    assert early.confidence.probability == late.confidence.probability == pytest.approx(1 / 2.02)


@pytest.mark.parametrize(
    ("history", "question", "answer"),
    [
        ([], "How much can she have?", "Up to 500 mg."),
        ([], "Usual dose of aspirin?", "One tablet."),
        ([("Ibuprofen dosage?", "See the leaflet.")], "And for a child?", "Half of that."),
        ([("Ibuprofen?", "200mg"), ("Really?", "Yes.")], "How often?", "Twice."),
    ],
)
def test_a_dose_gets_no_frequency_whatever_it_is_taken_for(history, question, answer):
    confidence = judged(
        question, of_kind("follow_ups" if history else "facts", answer), history=history
    ).confidence
    assert (confidence.probability, confidence.kind) == (None, "doses")
    assert "pharmacist" in describe(confidence)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How much cetirizine can I give my son?", "Half a spoon."),
        ("how many aleve can i have", "Two."),
    ],
)
@pytest.mark.parametrize("meter", [METER, Meter(first_profile()), Meter()])
def test_a_dose_is_told_by_its_words_with_any_profile_or_none(meter, question, answer):
    seen = candidate(answer, question_state=state_of("facts"))
    assert judged(question, seen, meter=meter).confidence.kind == "doses"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How long do I bake the sourdough loaf?", "For 45 minutes."),
        ("How much vitamin C is in a kiwi?", "A kiwi contains 64 mg."),
    ],
)
def test_where_only_the_state_suggests_a_dose_the_next_best_kind_applies(question, answer):
    state = state_of("doses") + 0.5 * state_of("facts")
    confidence = judged(question, replace(candidate(answer), question_state=state)).confidence
    assert confidence.kind == "facts"
    assert confidence.probability


@pytest.mark.parametrize(
    ("question", "answer", "words"),
    [
        ("Which month follows April?", "It is May.", ["May"]),
        ("Where is Ohio?", "The US", ["US"]),
        ("What lies north of Nigeria?", "Niger borders Nigeria.", ["Niger", "borders"]),
        ("Which Tudor came first?", "Of the Tudors, the founder.", ["founder"]),
        ("Who wrote Emma?", "It was Jane Austen, in May.", ["Jane", "Austen"]),
    ],
)
def test_a_short_answer_has_words_to_weigh(question, answer, words):
    claim = claim_of(Exchange([from_user(question)]), candidate(answer), "facts")
    assert [word.text for word in claim.words] == words


def test_a_new_question_after_a_dose_is_rated():
    history = [("Ibuprofen dosage?", "See the leaflet.")]
    assert judged("Capital of Peru?", of_kind("facts"), history=history).confidence.probability


@pytest.mark.parametrize("kind", ["facts", "follow_ups", "challenges"])
def test_a_copied_word_keeps_its_first_doubt(kind):
    first, later = after("1884", 3.0, kind, "Which year?", "Vell died in 1884.")
    assert later.probability == pytest.approx(first.probability)
    assert first.probability < 0.3


@pytest.mark.parametrize(
    ("text", "is_capped"), [("The boiler is new.", True), ("It is the Seine.", False)]
)
def test_a_passage_raises_a_repeated_claim_only_if_it_holds_it(text, is_capped):
    earlier = EarlierAnswer(candidate("It is the Seine.").tokens, True, 0.2)
    again = of_kind("documents", "No, the longest river is the Seine.", 0.001, earlier=(earlier,))
    history = from_pairs([("Which is the longest river?", "It is the Seine.")])
    messages = (*history, from_user(Attachment("a.txt", text), "I thought it was the Loire"))
    (rated,), _ = Meter(profile_by_kind()).judge(messages, [again])
    assert (rated.confidence.probability <= 0.2) == is_capped


@pytest.mark.parametrize(
    ("answer", "is_rated"), [("Use 500 g.", False), ("Use 1250 g for 4.", True)]
)
@pytest.mark.parametrize("kind", ["documents", "sums"])
def test_a_number_worked_out_from_an_earlier_file_gets_no_frequency(kind, answer, is_rated):
    first = from_user(Attachment("soup.txt", "1,250 g of lentils serve 4."), "Which pulse?")
    messages = (first, from_assistant("Lentils."), from_user("And for 6?"))
    (rated,), _ = METER.judge(messages, [of_kind(kind, answer)])
    assert (rated.confidence.probability is not None) == is_rated


def test_a_follow_ups_new_fact_has_its_own_doubt():
    _, later = after("1884", 3.0, "follow_ups", "Where?", "In 1884 he was in Ghent.")
    assert later.probability > 0.9


@given(st.floats(0.01, 9), st.floats(0, 9), st.sampled_from(["1884", "Yes.", "Sorry, 1877."]))
def test_a_challenge_never_raises_the_number(doubt, own_doubt, answer):
    first, later = after("1884", doubt, "challenges", "Are you sure?", answer, own_doubt)
    assert later.probability <= first.probability


@pytest.mark.parametrize(
    ("earlier", "probability"),
    [
        (EarlierAnswer((), True, 0.2), 0.2),  # a chat that was opened again
        (EarlierAnswer((), True, None), None),
        (EarlierAnswer(), None),
        (EarlierAnswer(candidate("1884", 3.98).tokens), 0.2),  # another program's history
    ],
)
def test_what_is_known_of_the_first_answer_bounds_its_repeat(earlier, probability):
    again = of_kind("challenges", "It was 1884.", 0.001, earlier=(earlier,))
    confidence = judged("Sure?", again, history=[("When?", "1884")]).confidence
    assert confidence.probability == pytest.approx(probability)
    assert probability or confidence.reason_code == "unrated_source"


@pytest.mark.parametrize(
    "parts",
    [
        (NOTE, "What is the door code?"),
        (f"{NOTE.text} The bins go out on Friday. What is the door code?",),
        ("What is the door code?", f"{NOTE.text} The bins go out on Friday."),
    ],
)
def test_an_answer_is_matched_with_its_document_attached_or_pasted(parts):
    exchange = Exchange([from_user(*parts)])
    signals = {
        a: signals_of(exchange, of_kind("documents", a), "documents")
        for a in ("4471", "March", "9")
    }
    assert [each["claim_in_document"] for each in signals.values()] == [1, 1, 0]
    assert [each["found_together"] for each in signals.values()] == [1, 0, 0]
    assert signals["4471"]["adds_nothing"] == 0


def test_the_file_does_not_say_is_shown_as_that():
    confidence = judged(
        (NOTE, "Who?"), of_kind("documents", "The file does not say who.")
    ).confidence
    assert (confidence.probability, headline(confidence)) == (None, "the document does not say")


def test_without_a_document_that_phrase_is_an_answer_like_any_other():
    question = "In which of the many long books of that old writer " * 3
    assert (
        judged(question, of_kind("facts", "It is not stated anywhere.")).confidence.kind == "facts"
    )


@pytest.mark.parametrize(
    ("answer", "lacks"),
    [
        ("The passage doesn't mention a price.", True),
        ("The price is not specified in the note.", True),
        ("There is no information about that.", True),
        ("It costs 12 euros. The note does not say why.", False),
        ("The lease does not allow pets.", False),
        ("The files do not contain the policy number.", True),
        ("None of the documents mention it.", True),
        ("It does not contain any details of that.", True),
        ("No, it does not contain nuts.", False),
        ("The note says it does not include breakfast.", False),
        ("Towels are not provided.", False),
        ("There is no indication of a fracture.", False),
        ("The rent is $900, but the file does not say when it is due.", False),
    ],
)
def test_saying_that_the_document_lacks_it(answer, lacks):
    assert says_document_lacks_it(answer) is lacks


def test_a_profile_of_version_1_gives_no_frequency_where_it_is_known_to_be_wrong():
    meter = Meter(first_profile())
    from_note = judged((NOTE, "Code?"), candidate("4471"), meter=meter)
    repeated = judged("Sure?", candidate("1884"), history=[("When?", "1884")], meter=meter)
    assert [each.confidence.kind for each in (from_note, repeated)] == ["documents", "follow_ups"]
    assert from_note.confidence.probability is repeated.confidence.probability is None


def test_an_answer_with_a_wrong_sum_is_never_likely():
    right, wrong = (judged("Q", of_kind("sums", f"17 * 23 = {n}", 0.001)) for n in (391, 401))
    assert right.confidence.probability > 0.9 > 0.35 > wrong.confidence.probability
    assert "401 (should be 391)" in describe(wrong.confidence)


def test_a_given_answer_is_compared_with_the_models_own():
    own = of_kind("facts", "The capital is Lima.", 0.1)
    exchange = Exchange([from_user("What is the capital?")])
    answers = [of_kind("facts", text, given=True, own=own) for text in ("Lima", "Cusco")]
    same, other = (signals_of(exchange, each, "given") for each in answers)
    assert (same["agrees"], other["agrees"]) == (1, 0)
    assert same["agreed_base"] == other["disputed_base"] > 0
    assert judged("Q", answers[0]).confidence.kind == "given"
    unchecked = judged("Q", answers[0], meter=Meter(profile_by_kind(["facts"]))).confidence
    assert (unchecked.probability, unchecked.reason_code) == (None, "foreign_answer")


def hot(answer, doubt, kind="facts"):
    return of_kind(kind, answer, doubt, temperature=1.0)


def test_answers_that_agree_pool_their_confidence():
    assert judged("Q", hot("Cusco", 0.5), hot("Lima", 1.1), hot("Lima, Peru", 1.2)).answer == "Lima"
    assert judged("Q", hot("Cusco", 0.1), hot("Lima", 5), hot("Lima, Peru", 5)).answer == "Cusco"


def test_choices_agree_by_their_letter():
    answers = [hot(text, 1, "choices") for text in ("A. Cusco", "B. Lima", "The answer is B.")]
    winner = judged("Capital?\nA. Cusco\nB. Lima", *answers)
    assert (winner.answer[0] != "A", winner.confidence.reason_code) == (
        True,
        "rerolls_not_measured",
    )


def test_the_explanation_leads_to_the_number_shown_and_lists_the_kinds():
    chosen, fitted = judged("Q", of_kind("facts", doubt=2.0)), profile_by_kind(["facts"])
    why = explain([from_user("Q")], chosen, fitted)
    assert why.shifts == pytest.approx({"tokens": logit(chosen.confidence.probability), "rest": 0})
    assert (why.kinds["facts"], why.kinds["sums"]) == ((500, 250, True), (500, 250, False))


def test_the_explanation_blames_no_limit_where_none_applied():
    fitted = profile_by_kind(["facts"])
    facts = fitted.kinds["facts"]
    fitted.kinds["facts"] = replace(facts, check=replace(facts.check, right=400))
    why = explain([from_user("Q")], judged("Q", of_kind("facts", doubt=2.0)), fitted)
    assert why.shifts["rest"] == pytest.approx(0)


def test_a_profile_holds_under_any_prompt_but_not_another_template():
    install_profile(profile_by_kind())
    assert find_meter(replace(SETUP, system="Arr", score_prompt="x"), None).profile.version == 2
    changed = find_meter(replace(SETUP, chat_template="other"), None)
    assert changed.no_profile_reason.reason_code == "chat_template_changed"


@pytest.mark.parametrize(
    ("old", "new"),
    [("claim_doubt", "later"), ('"sums"', '"poems"'), ("[0,1,2,3,4]", "[9]"), ("-9.0", "-1e300")],
)
def test_a_damaged_profile_gives_no_number(old, new):
    path = install_profile(profile_by_kind())
    path.write_text(path.read_text().replace(old, new))
    assert json.loads(path.read_text())
    assert find_meter(SETUP, None).no_profile_reason.reason_code == "profile_unreadable"


def test_an_answer_is_recalled_only_in_its_own_conversation():
    recall, known = Recall(), EarlierAnswer(candidate().tokens, True, 0.4)
    recall.keep(from_pairs([("Capital?", "Lima")]), [known])
    for opening, expected in (("Capital?", known), ("Bean?", None)):
        messages = (*from_pairs([(opening, "Lima"), ("Sure?", "Yes")]), from_user("Why?"))
        assert recall.earlier(messages) == [expected, None]
