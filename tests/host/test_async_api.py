import asyncio
import time
from contextlib import aclosing

import pytest

from sandboxx import AsyncSandbox, ConfigError
from support import commands


def test_results_come_in_order_or_as_they_finish(standin):
    documents = [standin("time.sleep(1); pages('slow')"), standin("pages('quick')")]

    async def sources():
        for document in documents:
            yield document

    async def main():
        async with AsyncSandbox(jobs=2) as sandbox:
            assert (await sandbox.extract(standin("pages('*')"), to="markdown")).text == "\\*"
            with pytest.raises(ConfigError):
                await sandbox.extract(b"", memory="1g")
            ordered = [result.text async for result in sandbox.extract_many(documents)]
            free = [result.text async for result in sandbox.extract_many(sources(), ordered=False)]
        with pytest.raises(RuntimeError):
            await sandbox.extract(b"")
        return ordered, free

    assert asyncio.run(main()) == (["slow", "quick"], ["quick", "slow"])


def test_cancelling_a_task_ends_its_sandbox_and_the_loop_runs_meanwhile(main_engine, standin):
    async def main():
        async with AsyncSandbox(jobs=1, timeout="1h") as sandbox:
            hanging, queued = (
                asyncio.create_task(sandbox.extract(standin("hang()"))) for _ in "ab"
            )
            began = time.monotonic()
            while not sandbox._extractor._running:
                assert time.monotonic() - began < 60
                await asyncio.sleep(0.05)
            before = commands.sandboxes(running=True)
            for task in (queued, hanging):
                task.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await task
            commands.wait_until(lambda: before - commands.sandboxes(running=True))
            many = sandbox.extract_many([standin("pages('one')"), standin("hang()")])
            async with aclosing(many):
                assert (await anext(many)).text == "one"
            assert (await sandbox.extract(standin("pages('next')"))).text == "next"

    asyncio.run(main())
