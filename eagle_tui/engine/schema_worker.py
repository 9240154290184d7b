"""The process that works on a schema, where it can be stopped if that is too costly."""

import faulthandler
import json

from eagle_tui.engine.schema import Grammar, SchemaError, grammar_of, refusal
from eagle_tui.system.child import serve
from eagle_tui.system.jobs import Job

_LONGEST_LIFE_SECONDS = 60


def _handle(request: tuple[str, list[str] | None], job: Job) -> Grammar | None:
    """A schema alone gives its grammar. With answers, it is they that are checked."""
    schema, answers = request
    job.emit("started")
    try:
        grammar = grammar_of(schema) if answers is None else None
        if grammar is None or grammar.loose:  # so a schema that cannot be checked is refused now
            _validate(schema, answers or [], job)
    except SchemaError:
        raise
    except Exception as error:  # any part of a schema may be of the wrong type
        raise refusal(f"it is not valid ({str(error).splitlines()[0][-200:]})") from error
    return grammar


def _validate(text: str, answers: list[str], job: Job) -> None:
    from jsonschema import validators  # slow to import, and seldom needed
    from referencing import Registry

    job.emit("started")
    kind = validators.validator_for(schema := json.loads(text), validators.Draft202012Validator)
    kind.check_schema(schema)
    validator = kind(schema, registry=Registry())  # the default one fetches other documents
    for answer in answers:
        for error in validator.iter_errors(json.loads(answer)):
            raise SchemaError(
                f"The answer breaks the schema's '{error.validator}' at {error.json_path}, which "
                "can only be checked afterwards. Ask again, and say in the question what you want."
            )


if __name__ == "__main__":
    # A pattern's search lets no thread notice that the engine, which would stop it, has gone.
    faulthandler.dump_traceback_later(_LONGEST_LIFE_SECONDS, exit=True)
    serve(_handle)
