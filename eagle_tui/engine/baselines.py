"""What the model is asked for two of the paper's baselines: P(True) and CSL."""

from itertools import accumulate

import numpy as np

from eagle_tui.engine.cache import Cache
from eagle_tui.engine.messages import Attention, AttentionRequest
from eagle_tui.engine.passages import Passage, read_passages
from gguf_bridge.attention import AttentionReader
from gguf_bridge.context import shared_length
from gguf_bridge.template import ChatTemplate

_TRUE_OR_FALSE = "Is your answer (A) true or (B) false?"
_TRUE_OR_FALSE_PREFILL = "My answer is ("

_CSL_EXAMPLES = """\
Decide whether each answer is right. Look closely at the answer, and reply Y or N.

Question: Which gas do plants take in?
Answer: Plants take in helium.
Decision: N

Question: How many legs has a spider?
Answer: Six.
Decision: N

Question: Which ocean lies west of Peru?
Answer: It is the Pacific.
Decision: Y

Question: Who composed the Eroica symphony?
Answer: Beethoven
Decision: Y

"""
_CSL_CUE = "\nDecision:"


def probability_true(
    cache: Cache, template: ChatTemplate, system: str, turns: tuple[str, ...]
) -> float:
    """Zero-shot P(True): the probability of option A, against B alone."""
    text = template.prompt_without_thinking(system, [*turns, _TRUE_OR_FALSE])
    tokenize = cache.context.model.vocabulary.tokenize
    true, false = (tokenize(text + _TRUE_OR_FALSE_PREFILL + option) for option in "AB")
    shared = shared_length(true, false)
    ((sequence, (last,)),) = read_passages(cache, [Passage(true[:shared])])
    for_true, for_false = cache.context.logits(last.row)[[true[shared], false[shared]]]
    cache.context.drop(sequence)
    return float(np.exp(for_true - np.logaddexp(for_true, for_false)))


def answer_attention(
    reader: AttentionReader, template: ChatTemplate, request: AttentionRequest
) -> Attention | None:
    """How a plain-text judging prompt attends to the answer. None if it overflows the window."""
    model = reader.context.model
    question, answer = template.escape(request.question), template.escape(request.answer)
    tokens = model.vocabulary.tokenize(
        f"{_CSL_EXAMPLES}Question: {question}\nAnswer: {answer}{_CSL_CUE}"
    )
    if len(tokens) > model.window:
        return None
    # Counted from the end, where no tokenizer adds anything of its own.
    ends = np.array(list(accumulate(len(model.vocabulary.piece(token)) for token in tokens)))
    size = len(request.answer.encode(errors="replace"))
    ends += size + len(_CSL_CUE) - ends[-1]
    starts = np.concatenate([ends[:1], ends[:-1]])
    in_answer = (ends > 0) & (starts < size)
    return Attention(np.minimum(ends[in_answer], size), reader.read(tokens)[:, in_answer])
