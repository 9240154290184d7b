import math
from importlib.util import find_spec
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from eagle_tui.confidence.meter import Meter
from eagle_tui.engine.protocol import Attention
from eagle_tui.evaluation.methods import semantic_entropy
from eagle_tui.evaluation.methods.csl import csl_scores, head_scores
from eagle_tui.evaluation.methods.layers import ablation, layer_maps
from eagle_tui.evaluation.methods.selection import self_consistency, summarize_selection
from eagle_tui.evaluation.report.page import write_report
from eagle_tui.evaluation.summary import summarize
from eagle_tui.messages import Observation, Token
from tests.support.records import make_record


def record(correct, **scores):
    return make_record(correct=correct, scores=scores)


def test_a_method_is_measured_on_what_it_scored_and_says_how_much_that_is():
    records = [record(True, eagle=0.9), record(False, eagle=0.2), record(False), record(False)]
    summary = summarize(records, "model", Meter(), 0)
    meter, eagle, constant = map(summary.methods.get, ("meter", "eagle", "constant"))
    assert (summary.accuracy, eagle.coverage, eagle.auroc.value) == (0.25, 0.5, 1.0)
    assert eagle.brier.value == pytest.approx((0.01 + 0.04) / 2)
    assert (meter.coverage, meter.auroc, eagle.meter_gain) == (0, None, None)
    assert (constant.auroc.value, constant.ece.value) == (0.5, 0)


def test_the_gain_is_paired_so_a_small_steady_lead_shows():
    random = np.random.default_rng(0)
    meter = random.random(400)
    correct, noisier = random.random(400) < meter, meter + random.normal(0, 0.15, 400)
    rows = zip(correct, meter, noisier.clip(0, 1), strict=True)
    methods = summarize([record(c, meter=m, eagle=e) for c, m, e in rows], "", Meter(), 0).methods
    gain = methods["eagle"].meter_gain
    lead = roc_auc_score(correct, meter) - roc_auc_score(correct, noisier.clip(0, 1))
    assert gain.value == pytest.approx(lead)
    assert gain.low > 0
    assert methods["meter"].auroc.low < methods["eagle"].auroc.high


def test_the_report_is_self_contained_and_its_text_stays_text(tmp_path):
    records = [record(n % 3 == 0, meter=n / 40, eagle=0.5) for n in range(40)]
    write_report(tmp_path, summarize(records, "<script>x</script>.gguf", Meter(), 0), records)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert not any(reference in page for reference in ("<script", "src=", "href=", "url("))
    dots = ElementTree.parse(tmp_path / "plots/reliability_eagle.svg").findall(".//{*}title")
    assert [dot.text for dot in dots] == ["14 of 40 right"]


def test_the_ablations_six_rows():
    logits = np.log([[0.5, 0.5], [0.01, 0.99], [0.7, 0.3], [0.7, 0.3]])
    odds = (99 * (3 / 7) ** 2) ** (1 / 3)
    assert ablation(logits, 3) == pytest.approx(
        {
            "ablation_last_max": 0,
            "ablation_last_mean": 0.3,
            "ablation_probs_max": 1,
            "ablation_probs_mean": 0.53,
            "ablation_logits_max": 1,
            "ablation_logits_mean": odds / (1 + odds),
        }
    )


def test_the_heat_map_finds_the_layer_that_knows():
    correct = np.arange(10) % 2 == 0
    logits = np.zeros((10, 3, 10), np.float32)
    logits[correct, 1, 9] = 5
    assert layer_maps(logits, correct).auroc == [[0.5, 1, 1], [None, 1, 1], [None, None, 0.5]]


def test_csl_weighs_each_token_by_attention_even_when_split_otherwise():
    held = Observation("It is Lima", tokens=(Token(3, -1, 0), Token(6, -2, 0), Token(10, -4, 0)))
    attention = Attention([2, 5, 8, 10], np.array([[0.1, 0.1, 0, 0], [0, 0, 0.1, 0.3]]))
    assert head_scores(attention, held) == [-1.5, -4]


def test_csl_never_picks_heads_by_the_answers_that_it_scores():
    random = np.random.default_rng(0)
    correct, by_head = random.random(100) < 0.5, -random.random((100, 1000))
    assert roc_auc_score(correct, csl_scores(by_head, correct)) < 0.65
    by_head[:, :10] += correct[:, None]
    assert roc_auc_score(correct, csl_scores(by_head, correct)) == 1


def test_semantic_entropy_joins_samples_that_entail_each_other():
    def entails(premise, hypothesis):
        return set(hypothesis.split()) <= set(premise.split())

    texts = ["a b", "b a", "a", "c"]
    certainty = semantic_entropy.certainty(texts, [0.1, 0.3, 0.2, 0.2], entails)
    assert certainty == pytest.approx(1 - 1.5 * math.log(2) / math.log(4))


@pytest.mark.skipif(not find_spec("transformers"), reason="needs the entailment extra")
def test_the_entailment_model_tells_a_rewording_from_another_answer():
    entails = semantic_entropy.entailment_model(offline=False)
    assert entails("Who wrote Emma? Jane Austen.", "Who wrote Emma? Jane Austen wrote it.")
    assert not entails("Who wrote Emma? Jane Austen.", "Who wrote Emma? Mary Shelley.")


def test_samples_of_a_word_problem_agree_by_their_result_whatever_their_working():
    question = "A quarter of the pupils are in the choir, which has 20. How many pupils are there?"
    graded = make_record(question=question, answers=("80",), answer="Let x be all. So x is 80.")
    texts = [
        "We take 4 times 20, or 80.",
        r"\boxed{80}, in 2 steps",
        "Let x be all. It is 40.",
        "?",
    ]
    samples = make_record(candidates=[make_record(answer=text) for text in texts], chosen=0)
    assert self_consistency(graded, samples) == 0.5


def test_each_rule_picks_its_own_sample():
    answers = [("Cusco", 0.9, 0.1), ("Lima", 0.2, 0.2), ("Lima.", 0.1, 0.9), ("Quito", None, None)]
    samples = [
        make_record(answer=text, correct="Lima" in text, scores={"eagle": e, "likelihood": p})
        for text, e, p in answers
    ]
    group = make_record(candidates=samples, chosen=1)
    rules = summarize_selection([group], {"q": make_record(correct=False)})
    assert {name: rule.accuracy.value for name, rule in rules.items()} == {
        "meter": 1,
        "first": 0,
        "one_sample": 0.5,
        "greedy": 0,
        "majority": 1,
        "eagle": 0,
        "likelihood": 1,
        "any_right": 1,
    }
    assert rules["one_sample"].meter_gain.value == 0.5
