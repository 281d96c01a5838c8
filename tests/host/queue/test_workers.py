"""`sandboxx batch --broker` and `sandboxx worker`, on a real Redis."""

import json
import os
import signal
import subprocess
import sys
from functools import partial

import pytest
from celery import Celery

from sandboxx.queue import messages
from sandboxx.queue.broker import JOBS, TASK
from sandboxx.queue.ledger import MOST_WAITING
from support import commands
from support.batches import (
    JUNK,
    PASSWORD,
    by_file,
    fill,
    next_line,
    next_result,
    pdf,
    texts_in,
    zipped,
)

NO_SETTINGS = {"SANDBOXX_ENGINE": "", "SANDBOXX_IMAGE": "", "SANDBOXX_RUNTIME": ""}


def batch(*arguments):
    done = commands.run("batch", *arguments, env=NO_SETTINGS)
    assert "hush" not in done.out + done.err
    return done


def many(count):
    return {f"{n:02}.pdf": pdf(f"Number {n}") for n in range(count)}


def test_the_output_is_that_of_a_local_batch(tmp_path, broker, worker):
    odd = os.fsdecode(b"sub/latin-\xe9\n%41.pdf")
    fill(tmp_path / "in", {"a": pdf("One", "Two", ""), odd: pdf("Odd", "Even"), "junk": JUNK})
    worker()
    arguments = "in", "missing", "--pages", "2-", "--out"
    there = batch(*arguments, "there")
    here = commands.run("batch", *arguments, "here", "--broker", "")

    def comparable(done):
        for line in (lines := done.lines):
            line["attempts"] = [(item["reader"], item["outcome"]) for item in line["attempts"]]
        return done.code, by_file(lines), done.err.rpartition(" s: ")[2]

    assert by_file(there.lines)[f"in/{odd}"]["text"] == "Even"
    assert comparable(there) == comparable(here)
    assert texts_in(tmp_path / "there") == texts_in(tmp_path / "here") != {}
    assert not broker.mailboxes()

    again = batch("in", "--out", "there2", "--layout")
    assert (again.code, again.err.count("--allow-layout")) == (69, 1)


def test_a_killed_worker_loses_no_document(tmp_path, broker, worker, start, standin):
    fill(tmp_path / "in", many(20) | {"00.pdf": standin("hang()")})
    doomed = worker("--jobs", 1)
    process = start("batch", "in", env=NO_SETTINGS)
    commands.wait_until(broker.taken)
    survivor = worker("--jobs", 1)
    lines = [next_result(process) for _ in range(3)]
    doomed.kill()
    fill(tmp_path / "in", many(1))
    done = commands.finish(process, timeout=50)  # sooner than the broker would hand it back
    texts = {name: line["text"] for name, line in by_file(lines + done.lines).items()}
    assert (done.code, texts) == (0, {f"in/{n:02}.pdf": f"Number {n}" for n in range(20)})
    assert survivor.poll() is None


def test_a_worker_obeys_only_sound_jobs_below_its_root(tmp_path, broker, worker):
    fill(tmp_path, {"in/a": pdf("Alpha"), "in/big": pdf("x") * 20, "secret": pdf("Secret")})
    os.symlink("../secret", "in/link")
    process = worker("--jobs", 1, "--max-input", "2k")
    mailbox = f"sandboxx.batch.{'0' * 32}"
    broker.client.set(mailbox, "")

    def job(number, name):
        fields = {"delivery": 1, "pages": "1-", "layout": False, "path": f"{tmp_path}/in/{name}"}
        encoded = messages.encode(messages.Job(batch="0" * 32, number=number, below="", **fields))
        return encoded[:-1].decode() + ', "max_input": 1000000}'

    with Celery(broker=broker.url, set_as_current=False) as app:
        app.send_task(TASK, [job(8, "a")], queue=JOBS, serializer="pickle")
        app.send_task("celery.starmap", [{"task": TASK}, [[job(9, "a")]]], queue=JOBS)
        app.send_task(TASK, ["\x1b[2J{"], queue=JOBS)
        app.send_task(TASK, [job(7, "a")], queue=JOBS, link=app.signature("other.task"))
        with app.producer_or_acquire() as producer:
            send = partial(producer.publish, routing_key=JOBS.name)
            send([1], headers={"task": TASK, "id": "1"})
            send([["{}"], {}, {}], headers={"task": TASK, "id": "2", "timelimit": 5})
        app.control.shutdown()
        for number, name in enumerate(["../secret", "link", "big", "a"]):
            app.send_task(TASK, [job(number, name)], queue=JOBS)
    results = {}
    while 3 not in results:
        note = messages.decode(messages.Note, broker.client.blpop(f"{mailbox}.notes", 4)[1])
        results |= {note.number: note.result} if note.result else {}
    assert {number: result.reason for number, result in results.items()} == dict(
        enumerate(["input", "input", "too_large", None])
    )
    assert results[0].message == results[1].message == "it is outside the worker's --root"
    assert not broker.client.keys("*pidbox*")

    done = batch("in/link", "in/../secret")
    assert (done.code, [line["message"] for line in done.lines]) == (1, [results[0].message] * 2)
    process.terminate()
    log = commands.finish(process)
    assert (log.code, len(log.err.splitlines())) == (143, 6)
    assert "hush" not in log.err and "\x1b" not in log.err


def test_options_reach_the_worker_and_resume_knows_its_readers(tmp_path, broker, worker):
    tree = zipped({"a.pdf": pdf("Alpha"), "b.txt": "Beta", "c.zip": zipped({"d.pdf": pdf("Deep")})})
    locked = (commands.FILES / "locked/letter.pdf").read_bytes()
    fill(tmp_path / "in", {"tree": tree, "locked": locked})
    first = worker("--depth", 1, env={"SANDBOXX_PASSWORD": PASSWORD})
    arguments = (
        "in",
        "--out",
        "out",
        "--resume",
        "--to",
        "html",
        "--formats",
        "zip,pdf",
        "--depth",
        5,
    )
    done = batch(*arguments)
    line = by_file(done.lines)["in/tree"]
    assert [child["reason"] for child in line["children"]] == [None, "unsupported", None]
    assert "<p>Alpha</p>" in texts_in(tmp_path / "out")["tree.html"]
    assert done.err.count("allows less than this batch's --depth") == 1
    assert (tmp_path / "out/locked.html").stat().st_mode & 0o777 == 0o600
    assert "2 done before" in batch(*arguments).err

    first.terminate()
    commands.finish(first)
    worker()
    assert "Deep" in by_file(batch(*arguments).lines)["in/tree"]["text"]


def test_a_worker_that_would_ignore_the_options_gives_no_text(tmp_path, broker, start):
    fill(tmp_path / "in", {"a": pdf("A")})
    process = start("batch", "in", "--formats", "docx", env=NO_SETTINGS)
    commands.wait_until(broker.waiting)
    note = {"kind": "done", "number": 1, "delivery": 1, "result": {"status": "ok", "text": "A"}}
    broker.client.rpush(broker.mailboxes()[0] + b".notes", json.dumps(note))
    done = commands.finish(process)
    assert (done.code, done.json["text"]) == (69, "") and "upgrade it" in done.err


def test_junk_in_redis_and_a_long_text_stop_nothing(tmp_path, broker, start, standin):
    fill(tmp_path / "in", {"long": standin("pages('word ' * 500_000)"), "short": pdf("Short")})
    broker.client.config_set("proto-max-bulk-len", "1mb")
    junk = [b"\xff", "junk", "[]", "{}", '{"__type__": "x", "__value__": 1}', "[" * 10**5]
    junk += ['{"properties": {"delivery_tag": []}}', '{"body": 1, "properties": {}}']
    broker.client.hset("sandboxx.unacked", "tag", "junk")
    broker.client.zadd("sandboxx.unacked.index", {"tag": 1})
    process = start("worker", "--root", "in", "--jobs", 1)
    broker.client.lpush("sandboxx.jobs", *junk)
    lines = by_file(batch("in", "--wait", 60).lines)
    assert (len(lines["in/long"]["text"]), lines["in/short"]["text"]) == (2_499_999, "Short")
    process.terminate()
    log = commands.finish(process)
    assert log.code == 143 and log.err.count("it is no job") == len(junk) + 1
    assert not broker.taken()


def test_sigterm_lets_a_running_job_finish(tmp_path, broker, worker, start, standin):
    fill(tmp_path / "in", {"slow": standin("time.sleep(1.5); pages('Slow')")})
    leaving = worker()
    before = commands.sandboxes(running=True)
    process = start("batch", "in", env=NO_SETTINGS)
    commands.wait_until(lambda: commands.sandboxes(running=True) - before)
    leaving.terminate()
    assert commands.finish(process, timeout=30).json["text"] == "Slow"
    assert commands.finish(leaving).code == 143


def test_a_worker_needs_no_time_zones_from_the_system(tmp_path, worker):
    fill(tmp_path / "in", {"a": pdf("A")})
    worker(env={"PYTHONTZPATH": ""})
    assert batch("in").json["text"] == "A"


def test_ctrl_c_calls_off_the_batch_s_jobs(tmp_path, broker, worker, start, standin):
    fill(tmp_path / "in", {str(n): standin("hang()") for n in range(100)})
    worker("--jobs", 1)
    process = start("batch", "in", env=NO_SETTINGS)
    commands.wait_until(lambda: broker.taken() and broker.waiting() == MOST_WAITING)
    process.send_signal(signal.SIGINT)
    done = commands.finish(process, timeout=3)
    assert (done.code, done.out, broker.mailboxes()) == (130, "", [])
    commands.wait_until(lambda: not broker.waiting() and not broker.taken(), 20)
    assert not broker.mailboxes()


def test_a_worker_with_no_engine_takes_no_jobs(tmp_path, broker, worker, start, engines_at_hand):
    image = tmp_path / "image"
    flags = "--engine", "bubblewrap", "--image", image, "--reuse", 1, "--jobs", 1
    fill(tmp_path / "in", many(4))
    refused = commands.run("worker", "--root", "in", *flags)
    assert (refused.code, refused.err.count("\n")) == (69, 1)

    root = engines_at_hand.standin_root()
    image.symlink_to(root)
    running = worker(*flags)
    hidden = root.rename(root.with_name(f"{root.name}-away"))
    try:
        commands.kill_sandboxes(running)
        process = start("batch", "in", env=NO_SETTINGS)
        assert "has no sandbox" in next_line(process.stderr)
        commands.wait_until(lambda: broker.waiting() == 4)
    finally:
        hidden.rename(root)
    done = commands.finish(process, timeout=30)
    assert (done.code, len(by_file(done.lines))) == (0, 4)


def test_a_batch_outlives_a_broker_that_forgets_everything(tmp_path, broker, worker, start):
    fill(tmp_path / "in", many(3))
    process = start("batch", "in", env=NO_SETTINGS)
    commands.wait_until(lambda: broker.waiting() == 3)
    (mailbox,) = broker.mailboxes()
    broker.client.rpush(mailbox + b".notes", "\x1b[2J")
    assert "was dropped: it is not JSON" in next_line(process.stderr)
    broker.stop()
    while "trying again" not in (line := next_line(process.stderr)):
        assert line
    broker.start()
    worker()
    done = commands.finish(process, timeout=30)
    assert (done.code, len(by_file(done.lines))) == (0, 3)


@pytest.mark.parametrize("said", ["no worker", "cannot be used"])
def test_a_batch_gives_up_with_a_line_for_each_input(tmp_path, broker, start, said):
    fill(tmp_path / "in", many(40))
    process = start("batch", "in", "--wait", 2, env=NO_SETTINGS)
    commands.wait_until(lambda: broker.waiting() == MOST_WAITING)
    if said != "no worker":
        broker.stop()
    done = commands.finish(process, timeout=30)
    assert (done.code, len(by_file(done.lines))) == (69, 40)
    assert all(line["reason"] == "engine" and said in line["message"] for line in done.lines)
    assert "gave up after 2 s" in done.err and "hush" not in done.out + done.err


def test_a_broker_that_refuses_is_reported_at_once(tmp_path, broker):
    fill(tmp_path, {"a": pdf("A")})
    wrong = "--broker", broker.url.replace("%2F", "-")
    for done in (batch("a", *wrong), commands.run("worker", "--root", ".", *wrong)):
        assert done.code == 69
        assert f"the broker redis://127.0.0.1:{broker.port}/0 cannot be used" in done.err
        assert "hush" not in done.err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--timeout", "60"], "--timeout is each worker's own"),
        (["--password-file", __file__], "password is never sent"),
        (["--broker", "redis://:hush/hush@127.0.0.1/0"], "percent-encoded"),
    ],
)
def test_usage_errors(broker, arguments, said):
    done = batch(".", *arguments)
    assert (done.code, done.err.count("\n"), broker.waiting()) == (64, 1, 0)
    assert said in done.err


@pytest.mark.parametrize("arguments", [["batch", "."], ["worker", "--root", "."]])
def test_without_the_extra(broker, arguments):
    code = "import sys; sys.modules.update(celery=None, kombu=None, redis=None, amqp=None)"
    command = [
        sys.executable,
        "-c",
        f"{code}; from sandboxx.__main__ import main; main()",
        *arguments,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (64, 1)
    assert "pip install '.[queue]'" in done.stderr
