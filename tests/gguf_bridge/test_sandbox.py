import subprocess
import sys
import time
from contextlib import suppress
from unittest.mock import Mock

import psutil
import pytest
from jinja2 import TemplateError, UndefinedError

from gguf_bridge import sandbox
from gguf_bridge.sandbox import SandboxedTemplate, renderer

ECHO = "{{ messages[0].content }}"
ENDLESS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
# One call into C, during which no other Python thread runs.
ONE_COMPARISON = "{% set n = 99999 * messages | length %}{{ [[0] * n] * n == [[0] * n] * n }}"


def render(template, text="hi"):
    return template.render([{"role": "user", "content": text}])


def test_text_and_json_come_back_as_they_are():
    text = "<é> 今\ud800\0\r\n"
    assert render(SandboxedTemplate(ECHO), text) == text
    as_json = render(SandboxedTemplate("{{ messages[0] | tojson }}"), "<é>")
    assert as_json == '{"role": "user", "content": "<é>"}'


@pytest.mark.parametrize("pattern", ["%d %b %Y", "%Y-%m-%d %H:%M:%S"])
def test_the_prompt_is_the_same_on_every_day(pattern):
    source = f"Today Date: {{{{ strftime_now('{pattern}') if strftime_now is defined }}}}"
    assert render(SandboxedTemplate(source)) == "Today Date: unknown"


@pytest.mark.parametrize(
    ("source", "needs_values"),
    [("{{ tools | length }}", True), ("{{ a.b }}", True), ("{{ raise_exception('no') }}", False)],
)
def test_missing_values_are_told_from_other_errors(source, needs_values):
    with pytest.raises(TemplateError) as caught:
        render(SandboxedTemplate(source))
    assert isinstance(caught.value, UndefinedError) == needs_values


@pytest.mark.parametrize("source", [ENDLESS, ONE_COMPARISON])
def test_other_templates_work_after_one_is_stopped(monkeypatch, source):
    good, bad = SandboxedTemplate(ECHO), SandboxedTemplate(source)
    with monkeypatch.context() as patch:
        patch.setattr(sandbox, "_SECONDS", 0.2)
        with pytest.raises(TemplateError, match="ran for over"):
            render(bad)
    assert render(good) == "hi"


def test_a_renderer_that_was_killed_is_replaced():
    template = SandboxedTemplate(ECHO)
    renderer.start().kill()
    renderer._process.wait()
    assert render(template) == "hi"


def test_an_interrupted_render_leaves_no_reply_for_the_next(monkeypatch):
    template = SandboxedTemplate(ECHO)
    with monkeypatch.context() as patch:
        patch.setattr(sandbox.pickle, "load", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            render(template, "first")
    assert render(template, "second") == "second"


@pytest.mark.parametrize("then", ["input()", f"s.SandboxedTemplate({ENDLESS!r}).render([])"])
def test_the_renderer_ends_with_its_parent(then):
    program = (
        "from gguf_bridge import sandbox as s; s._SECONDS = 60; s.SandboxedTemplate('')\n"
        f"print(s.renderer.start().pid, flush=True); {then}"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        time.sleep(0.2)  # for the render to begin
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        for _ in range(400):
            if child.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.05)
        child.kill()
        pytest.fail("it is still running")
