from dataclasses import replace

import pytest

from eagle_tui.answering.query import Policy, Provisional, Query
from eagle_tui.checks import CHECKS
from eagle_tui.confidence.linear import Weight
from eagle_tui.confidence.meter import Meter
from eagle_tui.engine.protocol import Delta
from eagle_tui.library.retrieval import Finding
from eagle_tui.messages import EarlierAnswer, Evidence, Grounds, Source, from_assistant, from_user
from eagle_tui.system.jobs import Job
from tests.support.asking import given, request
from tests.support.playing import play
from tests.support.profiles import of_kind, profile_by_kind

METER = Meter(profile_by_kind())
NOTE = Source("notes/peru.md", "line 1", "The capital is Lima.\nIt has 1,500 parks.")
WEAK, STRONG = Finding((NOTE,)), Finding((NOTE,), is_strong=True)
ASKED = request("Capital?")
LOOKING = Query(ASKED, Policy(look_up="always", check=True))


def said(answer, chance, kind="facts", **changes):
    """The profile gives it this chance. Without one, its kind is never rated."""
    doubt = 1 / chance - 1.02 if chance else 1.0
    return of_kind(kind if chance else "other", answer, doubt, **changes)


def chances(result):
    return [each.candidate.confidence.probability for each in result.attempts]


@pytest.mark.parametrize(
    ("unaided", "sourced", "finding", "shown"),
    [
        (said("Cusco", 0.3), said("Lima", 0.7), WEAK, "Lima"),
        (said("Cusco", 0.7), said("Lima", 0.3), STRONG, "Cusco"),
        (said("Cusco", 0.1), said("The file does not say.", None), STRONG, "Cusco"),
        (said("I don't know.", None), said("Lima", 0.3), WEAK, "Lima"),
        (said("Cusco", None), said("Lima", None), STRONG, "Lima"),
        (said("Cusco", None), said("Lima", None), WEAK, "Cusco"),
    ],
)
def test_which_answer_is_shown(unaided, sourced, finding, shown):
    rounds = [[sourced], [unaided]] if finding.is_strong else [[unaided], [sourced]]
    result, _ = play(LOOKING, METER, *rounds, finding=finding)
    assert (result.best.answer, result.winner.sources) == (shown, (NOTE,) * (shown == "Lima"))


@pytest.mark.parametrize("kind", ["commands", "documents"])
def test_an_answer_from_a_man_page_gets_no_number_from_a_kinds_record(kind):
    page = Source("man ls", "", "-a: do not ignore entries", is_manual=True)
    answer = said("Use -a", 0.8, kind, grounds=Grounds("manual", {}))
    assert chances(play(Query(ASKED, sources=(page,)), METER, [answer])[0]) == [None]


@pytest.mark.parametrize(("first", "expected"), [("Cusco", [0.2, 0.6]), ("Lima", [0.5, 0.75])])
def test_answers_that_disagree_share_their_odds(first, expected):
    result, _ = play(LOOKING, METER, [said(first, 0.5)], [said("Lima", 0.75)], finding=WEAK)
    assert chances(result) == pytest.approx(expected)
    assert result.best.confidence.facts[0].probability == pytest.approx(expected[1])
    again, _ = play(
        replace(LOOKING, origin="thought", rivals=result.attempts), METER, [said("Lima", None)]
    )
    assert chances(again)[:2] == pytest.approx(expected)


def test_a_passage_that_has_changed_is_not_read_again_and_its_answer_cannot_win():
    now = replace(NOTE, text="The capital is Cusco.")
    first, _ = play(LOOKING, METER, [said("Quito", 0.1)], [said("Lima", 0.9)], finding=WEAK)
    reroll = Query(ASKED, LOOKING.policy, (), "reroll", first.attempts, (NOTE,))
    result, (asked,) = play(
        reroll, METER, [said("Cusco", 0.6)], finding=Finding((now,)), outdated=[NOTE]
    )
    assert (asked.question.files, result.best.answer) == ((now.attachment,), "Cusco")
    assert chances(result)[2] == pytest.approx(0.6 / (1 + 0.4 / 9))
    assert "peru.md has changed" in result.notices[0]

    turns = (*ASKED.messages, from_assistant("Lima"), from_user("And its parks?"))
    later = Query(replace(ASKED, messages=turns), earlier=[EarlierAnswer(sources=(NOTE,))])
    for outdated, files in (((), (NOTE.attachment,)), ([NOTE], ())):
        _, (asked,) = play(later, METER, [said("1,500", 0.5)], outdated=outdated)
        assert asked.messages[0].files == files


def test_a_reroll_keeps_the_passages_and_the_unaided_answer_does_not_win():
    first, _ = play(
        LOOKING, METER, [said("Cusco", 0.4)], [said("Lima", 0.8, "documents")], finding=WEAK
    )
    reroll = Query(replace(ASKED, count=2), LOOKING.policy, (), "reroll", first.attempts, (NOTE,))
    samples = [said("It is Lima", 0.9, "documents", temperature=1.0)] * 2
    result, (asked,) = play(reroll, METER, samples)
    assert (asked.question.files, asked.settings.seed) == ((NOTE.attachment,), 3)
    assert (result.chosen, chances(result)[1]) == (1, pytest.approx(chances(first)[1]))


def test_a_follow_up_keeps_the_passages():
    asked = request("And its parks?", history=[("Hi", "Hello"), ("Capital?", "Lima")])
    query = Query(asked, earlier=[EarlierAnswer(judged=True, sources=(NOTE,))])
    _, (sent,) = play(query, METER, [said("Many", 0.5)])
    assert [each.files for each in sent.messages[::2]] == [(), (NOTE.attachment,), ()]


@pytest.mark.parametrize(("sampled", "chosen"), [("It is 12", 0), ("It is 13", 1)])
def test_rerolls_that_the_profile_cannot_rate_take_no_number_away(sampled, chosen):
    first, _ = play(Query(ASKED), METER, [said("12", 0.9, "sums")])
    reroll = Query(replace(ASKED, count=2), origin="reroll", rivals=first.attempts)
    result, _ = play(reroll, METER, [said(sampled, 0.95, "sums", temperature=1.0)] * 2)
    assert (result.chosen, chances(result)) == (chosen, [pytest.approx(0.9), None, None])


def test_a_look_up_that_loses_does_not_cancel_the_automatic_reroll():
    query = Query(ASKED, Policy(look_up="always", reroll_below=0.9, reroll_budget=2))
    rounds = [said("Cusco", 0.4)], [said("The file does not say.", None)], [said("Puno", 0.2)] * 2
    _, requests = play(query, METER, *rounds, finding=WEAK)
    assert [(each.is_reroll, bool(each.question.files)) for each in requests] == [
        (False, False),
        (False, True),
        (True, False),
    ]


@pytest.mark.parametrize(
    ("chance", "meter", "more", "notice"),
    [
        (0.95, METER, 0, None),
        (0.2, METER, 1, "3 answers agree"),
        (0.2, Meter(), 0, "no probability"),
        (0.2, Meter(profile_by_kind(rerolls=None)), 0, "cannot rate"),
    ],
)
def test_automatic_rerolls_follow_probabilities_and_stop_once_three_agree(
    chance, meter, more, notice
):
    rounds = [[said("It is Lima", 0.1, temperature=1.0)] * 2] * more
    result, _ = play(Query(ASKED, Policy(reroll_below=0.9)), meter, [said("Lima", chance)], *rounds)
    assert [notice in each for each in result.notices] == [True] * bool(notice)


def test_automatic_rerolls_stop_at_the_budget_and_say_so():
    rounds = (
        [said(name, 0.2) for name in names.split()] for names in ("Aa", "Bb Cc", "Dd Ee", "Ff")
    )
    result, _ = play(Query(ASKED, Policy(reroll_below=0.9, reroll_budget=5)), METER, *rounds)
    assert result.notices == ("None of the 6 answers is good enough: all are under 90%.",)


def test_text_that_may_be_replaced_comes_again_with_its_tokens():
    events, query = [], replace(LOOKING, request=replace(ASKED, top_tokens=0))
    winner = said("It is Lima", 0.9)
    play(query, METER, [said("Cusco", 0.2)], [winner], finding=WEAK, job=Job(events.append))
    deltas = [each for each in events if isinstance(each, Delta)]
    assert "".join(each.answer for each in deltas) == "It is Lima"
    assert tuple(each.token for each in deltas if each.token) == winner.tokens
    assert not any(isinstance(each, Provisional) for each in events[events.index(deltas[0]) :])


@pytest.mark.parametrize(("finding", "notice"), [(None, "is empty"), (Finding(), "came near")])
def test_a_look_up_in_vain_needs_no_rival(finding, notice):
    result, _ = play(replace(LOOKING, origin="look_up"), METER, finding=finding)
    assert (result.attempts, notice in result.notices[0]) == ((), True)


def test_what_was_dropped_or_could_not_be_searched_is_told():
    busy = Finding(notices=("The library is busy.",), failed=True)
    result, _ = play(LOOKING, METER, [said("Lima", 0.9)], finding=busy, dropped=2)
    dropped = "The window is full: the model no longer sees the first 2 turns."
    assert result.notices == (dropped, "The library is busy.")


@pytest.mark.parametrize("weighs_own", [False, True])
def test_a_given_answer_is_compared_only_where_the_profile_weighs_that(weighs_own):
    profile = profile_by_kind()
    checked, weights = profile.kinds["given"], (Weight("agrees", 1, 0, 0, 1),) * weighs_own
    profile.kinds["given"] = replace(checked, predictor=replace(checked.predictor, weights=weights))
    answer = said("Paris", 0.5, given=True, own=said("Lyon", 0.5) if weighs_own else None)
    result, (sent,) = play(Query(given()), Meter(profile), [answer])
    assert (sent.compares, chances(result)) == (weighs_own, [0.5])


def test_each_check_gives_its_evidence():
    text = "Lima has 500 parks, and 2 + 2 = 5."
    result, _ = play(LOOKING, METER, [said("Cusco", 0.1)], [said(text, 0.9)], finding=WEAK)
    found = {(e.check, text[e.start : e.end]): e for e in result.checks_of(result.best)}
    assert (found["calculator", "5"].verdict, found["calculator", "5"].correction) == (
        "contradicted",
        "4",
    )
    assert found["support", "Lima"].source == replace(NOTE, text="The capital is Lima.")
    assert found["support", "500"].verdict == "contradicted"
    assert result.best.confidence.probability < 0.35


def test_a_check_plugs_in_and_what_it_contradicts_is_unlikely(monkeypatch):
    class Atlas:
        name, is_weighed = "atlas", False

        def examine(self, answer, context, sources):
            yield Evidence(self.name, 0, len(answer), "contradicted", "Lima")

    monkeypatch.setattr("eagle_tui.checks.CHECKS", (*CHECKS, Atlas()))
    on, off = (play(Query(ASKED, Policy(check=c)), METER, [said("Cusco", 0.9)])[0] for c in (1, 0))
    assert [each.correction for each in on.checks_of(on.best)] == ["Lima"]
    assert (chances(on), chances(off)) == ([pytest.approx(0.349)], [pytest.approx(0.9)])
