"""Records what transformers makes of some invented texts, for test_against_transformers.py.

uv run --group reference python tests/helpers/record_reference.py
"""

import json
from pathlib import Path

import torch
import transformers

from eagle_tui.models.helper_files import EMBEDDER, READER, RERANKER

LEASE = (
    "Tenancy agreement for 14 Larch Row. The tenant pays 1,150 pounds on the first day of each "
    "month, by standing order. A deposit of 1,325 pounds is held by the agent, and is returned "
    "within ten days of the end of the tenancy. Either party may end it with two months' written "
    "notice. No animal may be kept without the landlord's consent. The tenant pays for gas, "
    "electricity and water, and the landlord for the building's insurance and for servicing the "
    "boiler, which is done every October. Bicycles go in the shed, and not in the hall. "
)
VISIT = (
    "From: Harbour Veterinary Clinic\nSubject: Biscuit's visit\n\nBiscuit weighed 11.4 kg on "
    "3 March. Give one tablet of 50 mg twice a day with food, for seven days. Her next "
    "vaccination is due on 18 September 2026."
)
TABLE = (
    "| Item | Cost |\n|---|---|\n| Tyres | $412.80 |\n| Brake  pads | $96.00 |\r\n\tTotal: $508.80"
)
PAIRS = [
    ("How much is my rent?", LEASE),
    ("How often is the boiler serviced?", LEASE),
    ("What is my blood type?", LEASE),
    ("when is the dog's next jab", VISIT),
    ("How heavy is Biscuit?", VISIT),
    ("What did the tyres cost?", TABLE),
    ("Where does Zoë live?", "😀 Zoë (née Mu\u0308ller) moved to São Paulo from 東京 in 2019."),
    ("What follows [SEP] and </s>?", "The file has [CLS] <s> <mask>, then [SEP] </s> and Otter."),
    ("When is the vaccination due?", VISIT + " " + LEASE * 6),  # past every limit
    (LEASE * 6 + "Who pays for water?", VISIT),
]


def run(kind, helper, max_tokens, *texts):
    """The model's output, and the tokens that it read."""
    where = {"pretrained_model_name_or_path": helper.repo, "revision": helper.revision}
    tokenizer = transformers.AutoTokenizer.from_pretrained(**where, split_special_tokens=True)
    model = kind.from_pretrained(**where)
    for each in zip(*texts, strict=True):
        tokens = tokenizer(*each, truncation=True, max_length=max_tokens, return_tensors="pt")
        yield model(**tokens), tokens.encodings[0]


def rounded(tensor, digits=3):
    return [round(value, digits) for value in tensor.tolist()]


def embeddings(texts):
    for output, _ in run(transformers.AutoModel, EMBEDDER, 256, texts):
        mean = output.last_hidden_state[0].mean(0)
        yield rounded(mean / mean.norm(), 4)


def scores(questions, passages):
    kind = transformers.AutoModelForSequenceClassification
    for output, _ in run(kind, RERANKER, 512, questions, passages):
        yield rounded(output.logits[0])[0]


def readings(questions, passages):
    kind = transformers.AutoModelForQuestionAnswering
    for output, tokens in run(kind, READER, 512, questions, passages):
        start, end = output.start_logits[0], output.end_logits[0]
        kept = [index for index, text in enumerate(tokens.sequence_ids) if text == 1]
        yield {
            "offsets": [tokens.offsets[index] for index in kept],
            "start": rounded(start[kept]),
            "end": rounded(end[kept]),
            "no_answer": round(float(start[0] + end[0]), 3),
        }


if __name__ == "__main__":
    questions, passages = zip(*PAIRS, strict=True)
    texts = [*dict.fromkeys(passages), *questions[:4], ""]
    with torch.no_grad():
        record = {
            "transformers": transformers.__version__,
            "texts": texts,
            "embeddings": list(embeddings(texts)),
            "pairs": PAIRS,
            "scores": list(scores(questions, passages)),
            "readings": list(readings(questions, passages)),
        }
    Path(__file__).with_name("reference.json").write_text(
        json.dumps(record, separators=",:") + "\n"
    )
