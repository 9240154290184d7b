"""Questions on which even SmolLM2-135M can be calibrated quickly: plain ones, and hopeless ones."""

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


def quiz_run(home):
    """Where a calibration keeps its answers to the quiz."""
    logs = home.glob("calibration/*/*/records.jsonl")
    return next(path.parent for path in logs if "Quillfeather" in path.read_text())
