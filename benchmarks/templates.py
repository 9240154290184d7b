"""Every chat template in llama.cpp's source, with every vocabulary there.

uv run python benchmarks/templates.py LLAMA_CPP_SOURCE     # vendor/llama.cpp of llama-cpp-python
"""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from eagle_tui.engine.worker.reply_text import ReplyText
from eagle_tui.messages import Message, from_pairs, from_user
from eagle_tui.settings.schema import DEFAULT_SYSTEM, ScoreSettings
from gguf_bridge.errors import BridgeError
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.model import check_is_chat_model
from gguf_bridge.native import llama
from gguf_bridge.template import ChatTemplate
from gguf_bridge.vocabulary import Vocabulary

TURNS = [
    "Name a river.",
    "The Danube.",
    "How long is it?",
    "2,850 km.",
    "And its mouth?",
    "Sulina.",
]
SYSTEM = Message("system", (DEFAULT_SYSTEM,))
MESSAGES = from_pairs(zip(TURNS[::2], TURNS[1::2], strict=True))
PROMPT = ScoreSettings().prompt


def load_vocabulary(path: Path) -> Vocabulary:
    check_is_chat_model(GGUFFile(path))
    params = llama.llama_model_default_params()
    params.vocab_only = True
    model = llama.llama_model_load_from_file(os.fsencode(path), params)
    return Vocabulary(llama.llama_model_get_vocab(model))


def faults(template: ChatTemplate, vocabulary: Vocabulary) -> Iterator[str]:
    chat = template.prompt([SYSTEM, *MESSAGES[:-1]])
    opening = template.prompt_without_thinking([SYSTEM, *MESSAGES, from_user(PROMPT.request)])
    places = [chat.find(text) for text in TURNS[:-1]]
    if -1 in places or places != sorted(places) or DEFAULT_SYSTEM not in chat:
        yield "a turn is missing or out of order"

    # Whatever the template puts after the request must leave the reply inside its answer.
    tags, reply_start = template.reply_format, opening.rpartition(PROMPT.request)[2]
    if tags.opening in reply_start:
        reply = ReplyText(tags)
        reply.add((reply_start[reply_start.index(tags.opening) :] + "7").encode(), last=True)
        if reply.answer != "7":
            yield "thinking is open at the digit"

    text = opening + PROMPT.prefill
    digits = vocabulary.digit_tokens(PROMPT.prefill)
    spelled = [vocabulary.tokenize(f"{text}{digit}") for digit in range(10)]
    if len(set(digits)) != 10 or spelled != [[*spelled[0][:-1], digit] for digit in digits]:
        yield "the scoring prompt does not end just before ten distinct digits"

    # Where BOS is also the end of a turn, only the start can tell.
    bos = vocabulary.bos_text.encode()
    for tokens in (vocabulary.tokenize(chat), spelled[0]):
        counted = tokens[:2] if vocabulary.bos_text == vocabulary.eos_text else tokens
        if bos and sum(vocabulary.piece(token) == bos for token in counted) > 1:
            yield "there is more than one BOS"


@click.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path))
def main(source: Path) -> None:
    vocabularies, failed, passed = {}, 0, 0
    for path in sorted(source.glob("models/ggml-vocab-*.gguf")):
        try:
            vocabularies[path.stem] = load_vocabulary(path)
        except BridgeError as error:
            print(f"Refused: {str(error).replace(str(path), path.name)}")
    templates = sorted(source.glob("models/templates/*.jinja"))
    for path in templates:
        found: dict[str, list[str]] = {}
        try:
            for name, vocabulary in vocabularies.items():
                template = ChatTemplate(path.read_text("utf-8"), vocabulary, path.name)
                for fault in set(faults(template, vocabulary)):
                    found.setdefault(fault, []).append(name)
        except BridgeError as error:
            print(f"Refused: {error}")
            continue
        for fault, names in found.items():
            print(f"FAILED: {path.name}: {fault}, with {', '.join(names)}")
        failed, passed = failed + bool(found), passed + (not found)
    print(f"{passed} of {len(templates)} templates pass with {len(vocabularies)} vocabularies.")
    raise click.exceptions.Exit(int(failed > 0 or not passed))


if __name__ == "__main__":
    main()
