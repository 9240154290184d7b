"""Earlier turns for calibration to ask its questions after.

Any history moves the hidden states. A probe that saw first turns only takes that for doubt, or for
a prompt that it does not cover. None is what `eagle eval --third-turn` tests with.
"""

CHATS = (
    (("hey", "Hello! How can I help?"),),
    (("Who wrote Dracula?", "Bram Stoker wrote Dracula."),),
    (
        ("Write two lines about fog.", "The fog comes in on quiet feet,\nAnd hides the street."),
        ("nice, thanks", "You're welcome!"),
    ),
    (
        (
            "python: sum of squares up to n",
            "```python\ndef squares(n):\n    return sum(i * i for i in range(n + 1))\n```",
        ),
    ),
    (
        ("What is 12 * 14?", "12 * 14 = 168"),
        ("And half of that?", "84"),
        ("Which planet is the largest?", "Jupiter is the largest planet."),
    ),
    (
        ("When did the Berlin Wall fall?", "It fell in 1987."),
        ("That's wrong.", "Sorry, it fell in November 1989."),
    ),
    (("Comment dit-on « merci » en italien ?", "On dit « grazie »."),),
    (
        (
            "I can't sleep before exams. What should I do?",
            "A few things help:\n\n1. Stop revising an hour before bed.\n2. Avoid coffee after "
            "noon.\n3. Write your worries down.\n\nOne bad night will not undo your preparation.",
        ),
    ),
    (
        (
            "Why is the sea salty?",
            "Rain wears minerals out of rocks, and rivers carry them to the sea. The water "
            "evaporates and the salt stays behind.",
        ),
        ("Make it shorter.", "Rivers bring salt, and it never leaves."),
    ),
    (
        ("Draft a note to say I'm off sick.", "Hi, I'm unwell and will be off today."),
        ("What will the weather be tomorrow?", "I can't look up forecasts."),
    ),
)
