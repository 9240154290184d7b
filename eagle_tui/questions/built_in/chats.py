"""Earlier turns for calibration to ask its questions after.

Any history moves the hidden states. A probe that saw first turns only takes that for doubt, or for
a prompt that it does not cover. None is what `eagle eval --third-turn` tests with.
"""

from eagle_tui.engine.messages import Exchange

CHATS = (
    (Exchange("hey", "Hello! How can I help?"),),
    (Exchange("Who wrote Dracula?", "Bram Stoker wrote Dracula."),),
    (
        Exchange(
            "Write two lines about fog.", "The fog comes in on quiet feet,\nAnd hides the street."
        ),
        Exchange("nice, thanks", "You're welcome!"),
    ),
    (
        Exchange(
            "python: sum of squares up to n",
            "```python\ndef squares(n):\n    return sum(i * i for i in range(n + 1))\n```",
        ),
    ),
    (
        Exchange("What is 12 * 14?", "12 * 14 = 168"),
        Exchange("And half of that?", "84"),
        Exchange("Which planet is the largest?", "Jupiter is the largest planet."),
    ),
    (
        Exchange("When did the Berlin Wall fall?", "It fell in 1987."),
        Exchange("That's wrong.", "Sorry, it fell in November 1989."),
    ),
    (Exchange("Comment dit-on « merci » en italien ?", "On dit « grazie »."),),
    (
        Exchange(
            "I can't sleep before exams. What should I do?",
            "A few things help:\n\n1. Stop revising an hour before bed.\n2. Avoid coffee after "
            "noon.\n3. Write your worries down.\n\nOne bad night will not undo your preparation.",
        ),
    ),
    (
        Exchange(
            "Why is the sea salty?",
            "Rain wears minerals out of rocks, and rivers carry them to the sea. The water "
            "evaporates and the salt stays behind.",
        ),
        Exchange("Make it shorter.", "Rivers bring salt, and it never leaves."),
    ),
    (
        Exchange("Draft a note to say I'm off sick.", "Hi, I'm unwell and will be off today."),
        Exchange("What will the weather be tomorrow?", "I can't look up forecasts."),
    ),
)
