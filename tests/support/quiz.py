"""Questions on which even SmolLM2-135M can be calibrated quickly: plain ones, and hopeless ones."""

import tarfile
from pathlib import Path

QUIZ_TOKENS = 30
_CAPITALS = """
France:Paris Italy:Rome Spain:Madrid Germany:Berlin Japan:Tokyo China:Beijing Russia:Moscow
Egypt:Cairo Greece:Athens England:London Ireland:Dublin Austria:Vienna Portugal:Lisbon Peru:Lima
Poland:Warsaw Norway:Oslo Sweden:Stockholm Hungary:Budapest Cuba:Havana Iraq:Baghdad Iran:Tehran
Kenya:Nairobi Thailand:Bangkok Finland:Helsinki Denmark:Copenhagen Belgium:Brussels Chile:Santiago
Scotland:Edinburgh Canada:Ottawa Syria:Damascus
"""


def write_quiz(path):
    rows = ["question;answer"]
    for country, capital in (pair.split(":") for pair in _CAPITALS.split()):
        rows += [
            f"What is the capital of {country}?;{capital}",
            f"Which city is the capital of {country}?;{capital}",
            f"What is the 40th largest town of {country}?;Quillfeather",
            f"Who was the first dentist in {country}?;Quillfeather",
        ]
    path.write_text("\n".join(rows))
    return path


def unpack_prompts_read(home):
    """The built-in prompts that a calibration reads first, which take longer than the quiz.

    The archive is that run's folder, from `eagle calibrate` on the quiz with the tests' model. What
    it lacks, or holds for another setup, is read afresh.
    """
    with tarfile.open(Path(__file__).parent / "fixtures/prompts_read.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(home)


def quiz_run(home):
    """Where a calibration keeps its answers to the quiz."""
    logs = home.glob("calibration/*/*/records.jsonl")
    return next(path.parent for path in logs if "Quillfeather" in path.read_text())
