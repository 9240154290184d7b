import re
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eagle_tui.claims.spans import find_spans
from eagle_tui.claims.words import words_in
from eagle_tui.confidence.exchange import Exchange
from eagle_tui.confidence.fact_watch import FactWatch
from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.signals.facts import FACT_SIGNALS, fact_signals
from eagle_tui.confidence.wording import describe
from eagle_tui.messages import Attachment, EarlierAnswer, Token, from_assistant, from_user
from tests.support.profiles import first_profile, of_kind, profile_by_kind

METER = Meter(profile_by_kind())
SURE, UNSURE = 0.05, 3.0
BIOGRAPHY = "She was born in Turin in 1884, and married Carlo Rossi."


def written(text, kind="other", doubted=(), **changes):
    """A token to a word. The model is sure of all but the `doubted` ones."""
    words = list(re.finditer(r"\s*(?:\w+|[^\w\s])", text))
    doubts = [UNSURE if word[0].strip() in doubted else SURE for word in words]
    tokens = tuple(Token(w.end(), -d, d) for w, d in zip(words, doubts, strict=True))
    return of_kind(kind, text, tokens=tokens, **changes)


def judged(answer, *messages, meter=METER):
    return meter.judge(messages or [from_user("Tell me about her.")], [answer])[0][0].confidence


def by_text(confidence):
    return {fact.text: fact for fact in confidence.facts}


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (BIOGRAPHY, ["Turin", "1884", "Carlo Rossi"]),
        ("Born on 14 March 1879, he died on April 18, 1955.", "14 March|1879|April 18|1955"),
        (
            "It is by J. R. R. Tolkien and Ludwig van Beethoven.",
            "J. R. R. Tolkien|Ludwig van Beethoven",
        ),
        ("It cost $3.5 million, or 12% of 1,200.", "$3.5 million|12%|1,200"),
        ("Paris.", "Paris"),
        ("It has (symbol: Be) a flag, currency baht, and fine food.", "Be|baht"),
        ("Bake 1 1/2 cups at 375°F for 25-30 minutes.", "1 1/2|375°F|25-30"),
        ("It was won by Henry V. The army then left.", "Henry V"),
        ("Paris is the capital.", "Paris"),
        ("Émile Zola's novel. Later, Zola fled.", "Émile Zola"),
        ("In Lima it rains. However, I think it is dry. Visit Cusco.", "Lima|Cusco"),
        ("## Quick Facts\n1. **Birth Year**: 1884\n2. Phase: solid\nStep 3 is last.", "1884|solid"),
        ("Subject: Boiler Issue\n\nDear [Landlord's Name],\nI left on 3 May.", "3 May"),
        ("Its currency is the Ghanaian cedi.", "Ghanaian|cedi"),
        ("Run `Get-Item 5`:\n```py\nx = Foo(3)\n```\nSee https://a.org/B/7 now.", []),
        ("Ada Lovelace wrote it in 1843, with Babbage.", "Babbage"),
    ],
)
def test_what_counts_as_a_fact(text, facts):
    asked = words_in("Ada Lovelace in 1843? And the currency?")
    expected = facts.split("|") if isinstance(facts, str) else facts
    assert [span.text for span in find_spans(text, asked)] == expected


@given(st.lists(st.sampled_from([*"aB1 .,:\n`*-=+'é龜", "May ", " of ", "1884", "```", "Its "])))
def test_facts_are_in_order_apart_and_quote_the_answer(pieces):
    text = "".join(pieces).strip() or "x"
    facts = judged(written(text)).facts
    assert all(fact.text == text[fact.start : fact.end] != "" for fact in facts)
    assert all(a.end <= b.start for a, b in pairwise(facts))


def test_each_fact_is_rated_by_its_own_tokens():
    confidence = judged(written(BIOGRAPHY, doubted=["1884"]))
    facts = by_text(confidence)
    assert confidence.probability is None
    assert facts["1884"].probability < 0.3 < 0.8 < facts["Turin"].probability
    assert [fact.doubtful for fact in confidence.facts] == [False, True, False]
    assert confidence.expected_wrong_facts == pytest.approx(0.65, abs=0.01)
    assert describe(confidence).startswith("about 1 of 3 facts is likely to be wrong")
    assert describe(confidence).endswith("The rest may be wrong too.\nDoubtful: 1884.")
    assert "1884" not in describe(confidence, marks=False)


def test_likely_never_stands_alone_above_a_doubtful_date():
    text = "Carlo Rossi built Villa Rosa, in 1884."
    assert re.search(r"likely .* 1 of 3 facts", describe(judged(written(text, "facts", ["1884"]))))


def test_a_recipes_quantities_are_amounts():
    spans = find_spans("- 1 lemon\n- 2 ripe figs\nIt has 206 bones.", set())
    assert [span.shape for span in spans] == ["amount", "amount", "number"]


def test_an_answer_with_one_fact_has_one_number():
    confidence = judged(written("It was 1884.", "facts", ["1884"]))
    assert confidence.facts[0].probability == confidence.probability


def test_a_choice_of_wording_is_no_doubt_about_the_fact():
    def doubt(rival):
        answer = replace(
            written("in Turin"), tokens=(Token(2, 0, 0), Token(8, -1, 1, ((rival, -0.5),)))
        )
        (signals,) = fact_signals(answer, find_spans(answer.answer, set()))
        assert tuple(signals) == FACT_SIGNALS
        return signals["doubt"]

    assert doubt(" the") < doubt(" Milan") - 2


@pytest.mark.parametrize(
    "answer",
    [
        written(f"{BIOGRAPHY} Take 40 mg.", "other", ["1884"]),
        written(BIOGRAPHY, "languages", ["1884"]),
        written(BIOGRAPHY, "other", ["1884"], temperature=2.0),
        written(BIOGRAPHY, "other", ["1884"], given=True),
    ],
)
def test_no_frequency_where_facts_were_not_checked(answer):
    assert {(f.probability, f.doubtful) for f in judged(answer).facts} == {(None, False)}


def test_nor_from_a_profile_whose_check_of_them_failed():
    whole = profile_by_kind()
    failed = replace(whole, single_facts=replace(whole.single_facts, failure="it failed"))
    facts = judged(written(BIOGRAPHY), meter=Meter(failed)).facts
    assert [fact.probability for fact in facts] == [None] * 3


def test_a_quantity_in_instructions_is_not_doubted_for_having_other_good_values():
    text = "Bake 2 cups at 375°F for 25-30 minutes. It has 412 calories."
    facts = judged(written(text, doubted=["2", "375", "25", "412"])).facts
    assert [(f.text, f.doubtful) for f in facts if f.probability] == [("412", True)]


def test_among_suggestions_only_a_name_that_the_model_cannot_finish_is_doubted():
    answer = written("See Villa Rosa and Palazzo Frim.", "suggestions", ["Villa", "Frim"])
    assert [(f.probability, f.doubtful) for f in judged(answer).facts] == [
        (None, False),
        (None, True),
    ]


def test_a_story_gets_no_marks():
    assert judged(written(f"{BIOGRAPHY} 2 + 2 = 5", "fiction", ["1884"])).facts == ()


def test_a_fact_that_may_have_been_cut_in_half_gets_no_frequency():
    facts = judged(written("In Turin, in 188", finish="length")).facts
    assert [fact.probability is None for fact in facts] == [False, True]


@pytest.mark.parametrize("reopened", [False, True])
def test_a_repeated_fact_keeps_its_first_doubt(reopened):
    first = written(BIOGRAPHY, doubted=["1884"])
    shown = judged(first)
    earlier = (
        EarlierAnswer((), True, None, shown.facts) if reopened else EarlierAnswer(first.tokens)
    )
    chat = from_user("Who?"), from_assistant(BIOGRAPHY), from_user("Go on.")
    facts = by_text(judged(written("From 1884 she lived in Genoa.", earlier=(earlier,)), *chat))
    assert facts["1884"].probability == by_text(shown)["1884"].probability
    assert (facts["1884"].doubtful, facts["Genoa"].doubtful) == (True, False)


def test_a_fact_from_the_document_is_rated_as_the_answer_from_it():
    asked = from_user(Attachment("a.txt", BIOGRAPHY), "Where and when?")
    answer = written("In Turin, in 1884. She died in 1950.", "documents", ["1950"])
    confidence = judged(answer, asked)
    facts = by_text(confidence)
    assert facts["Turin"].probability == facts["1884"].probability == confidence.probability
    assert facts["1950"].doubtful


@pytest.mark.parametrize("meter", [METER, Meter(), Meter(first_profile())])
def test_a_wrong_sum_is_marked_with_the_right_value_and_is_never_likely(meter):
    confidence = judged(written("So 17 * 23 = 401, and 1/3 = 0.33.", "facts"), meter=meter)
    facts = by_text(confidence)
    assert (facts["401"].doubtful, facts["401"].correction) == (True, "391")
    assert (facts["0.33"].doubtful, facts["0.33"].correction) == (False, None)
    assert (confidence.probability or 0) < 0.65
    assert "401 (should be 391)" in describe(confidence)


def test_streamed_facts_are_those_of_the_whole_answer():
    answer = written(f"{BIOGRAPHY} They had a long and happy life, we hear.", doubted=["1884"])
    begun = replace(answer, answer="", tokens=())
    watch, seen, start = FactWatch(METER, Exchange([from_user("Who?")]), begun), [], 0
    for token in answer.tokens:
        seen += filter(None, [watch.add("", answer.answer[start : token.end], token)])
        start = token.end
    assert [len(facts) for facts in seen[:2]] == [2, 3]
    assert seen[-1] == judged(answer).facts


def test_an_answer_in_a_set_format_gets_no_frequency():
    confidence = judged(written('{"city": "Turin", "year": 1884}', "facts", structured=True))
    assert (confidence.probability, confidence.reason_code) == (None, "structured")
    assert {fact.probability for fact in confidence.facts} == {None}
