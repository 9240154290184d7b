"""What can be wrong inside a question file. The reader adds the place and the way out."""


class QuestionError(Exception):
    """Says what is wrong with one record."""


class LineError(QuestionError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line
