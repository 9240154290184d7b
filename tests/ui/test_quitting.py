import gc
import warnings

from tests.support.piloting import running


async def quit_with_work_to_begin(path):
    async with running(path) as chat:
        model = chat.session.model
        await chat.until(lambda: model.calibrating)
        model.calibrating.want(True)
        model.load()
        chat.session.ask("Hi")
        chat.app.workers.cancel_all()  # as quitting does, here before their first step


async def test_work_that_had_no_time_to_begin_is_dropped_in_silence(tiny_model):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        await quit_with_work_to_begin(tiny_model)
        gc.collect()
    assert [str(each.message) for each in caught if "never awaited" in str(each.message)] == []
