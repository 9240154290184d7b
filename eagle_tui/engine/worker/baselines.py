"""What the model is asked for two of the paper's baselines: P(True) and CSL."""

from collections.abc import Sequence

import numpy as np

from eagle_tui.engine.protocol import Attention, AttentionRequest
from eagle_tui.engine.worker.measuring import spelled
from eagle_tui.engine.worker.stretches import Steps, Stretch
from eagle_tui.messages import Message, from_assistant, from_user
from gguf_bridge.attention import AttentionReader
from gguf_bridge.context import Context, Output, shared_length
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
    context: Context, template: ChatTemplate, messages: Sequence[Message], answer: str
) -> Steps[float | None]:
    """Zero-shot P(True): the probability of option A, against B alone. None without room."""
    turns = [*messages, from_assistant(answer), from_user(_TRUE_OR_FALSE)]
    text = template.prompt_without_thinking(turns) + _TRUE_OR_FALSE_PREFILL
    true, false = (context.model.vocabulary.tokenize(text + option) for option in "AB")
    shared, outputs = shared_length(true, false), list[Output]()
    yield [Stretch(true[:shared], [shared - 1], outputs.append)]
    if not outputs:
        return None
    for_true, for_false = context.logits(outputs[0].row)[[true[shared], false[shared]]]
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
    size = len(request.answer)
    ends = np.array(spelled(tokens, model.vocabulary)[1])
    ends += size + len(_CSL_CUE) - ends[-1]  # counted from where the answer begins
    in_answer = (ends > 0) & (np.concatenate([ends[:1], ends[:-1]]) < size)
    return Attention(ends[in_answer].clip(max=size).tolist(), reader.read(tokens)[:, in_answer])
