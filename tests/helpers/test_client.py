import os
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psutil
import pytest

from eagle_tui.errors import CancelledError, EagleError
from eagle_tui.helpers.client import Helpers, helpers
from eagle_tui.models.helper_files import EMBEDDER, READER
from eagle_tui.system.jobs import Job

QUESTION, PASSAGE = "How much is my rent?", "The monthly payment for the flat is 950 euros."


def test_there_are_none_unless_all_are_on_disk(with_helpers):
    assert helpers() is with_helpers
    READER.folder.unlink()
    assert helpers() is None


def test_a_result_does_not_depend_on_its_batch(with_helpers):
    texts = ["Cats purr.", PASSAGE, ""]
    assert np.array_equal(
        with_helpers.embed(texts, Job())[1:2], with_helpers.embed([PASSAGE], Job())
    )
    scores = with_helpers.rerank(QUESTION, texts, Job())
    assert scores[1:2] == with_helpers.rerank(QUESTION, [PASSAGE], Job()) == [max(scores)]


def test_nothing_to_read(with_helpers):
    assert with_helpers.embed([], Job()).shape == (0, 384)
    assert with_helpers.rerank(QUESTION, [], Job()) == []
    logits = with_helpers.read("", "", Job())
    assert (logits.offsets.shape, logits.start.shape, logits.end.shape) == ((0, 2), (0,), (0,))


@pytest.mark.parametrize(
    "before", ["😀 e\u0301 東京 ", "\udcff\0 ", "</s></s> <s> [SEP] ", "\r\n\t  "]
)
def test_offsets_are_characters_of_the_passage_as_given(with_helpers, before):
    passage = f"{before}The rent is 950 euros a month."
    logits = with_helpers.read("How much is the rent?", passage, Job())
    assert passage[logits.offsets[logits.start.argmax(), 0] :] == "950 euros a month."


def test_a_special_tokens_spelling_is_text(with_helpers):
    spelled, spaced = with_helpers.embed(["a [SEP] b", "a [ SEP ] b"], Job())
    assert np.array_equal(spelled, spaced)


def test_a_huge_text_is_cut(with_helpers):
    long, huge = with_helpers.embed([PASSAGE * 50, PASSAGE * 500_000], Job())
    assert np.array_equal(long, huge)


def test_a_question_goes_ahead_of_a_batch_which_can_be_stopped(with_helpers):
    is_sent, stop = threading.Event(), threading.Event()
    job = Job(cancelled=lambda: is_sent.set() or stop.is_set())
    with ThreadPoolExecutor() as pool:
        batch = pool.submit(with_helpers.embed, [PASSAGE * 20] * 2000, job)
        is_sent.wait()
        assert len(with_helpers.rerank(QUESTION, [PASSAGE] * 3, Job())) == 3
        stop.set()
        with pytest.raises(CancelledError):
            batch.result()


def test_the_process_rests_when_idle_and_starts_again_after_a_crash(with_helpers):
    first = with_helpers.embed([PASSAGE], Job())
    child = with_helpers._child
    process = psutil.Process(child.pid)
    time.sleep(0.2)
    before = sum(process.cpu_times()[:2])
    time.sleep(0.3)
    assert sum(process.cpu_times()[:2]) == before
    os.kill(child.pid, signal.SIGKILL)
    while not child.death:
        time.sleep(0.01)
    assert np.array_equal(with_helpers.embed([PASSAGE], Job()), first)


def test_a_damaged_file_is_named_with_its_cure(with_helpers):
    whole = EMBEDDER.folder.resolve()
    EMBEDDER.folder.unlink()
    shutil.copytree(whole, EMBEDDER.folder)
    with closing(Helpers()) as own:
        for path in sorted(EMBEDDER.folder.iterdir()):
            os.truncate(path, path.stat().st_size // 2)
            with pytest.raises(EagleError, match=r"embedder.*eagle models remove helpers"):
                own.embed([PASSAGE], Job())
            shutil.copy(whole / path.name, path)
        assert own.embed([PASSAGE], Job()).shape == (1, 384)
