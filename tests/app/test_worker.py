from threading import Event

import pytest

from panelwise.app.worker import KEPT_JOBS, Outcome, Worker
from panelwise.progress import announce


@pytest.fixture
def worker():
    worker = Worker()
    yield worker
    worker.stop()


def finished(worker, work):
    job = worker.jobs[worker.submit(work)]
    job.ended.result(30)
    return job.status


def test_cancelling_ends_a_running_job_and_skips_a_waiting_one(worker):
    started, ran = Event(), []

    def endless():
        while True:
            announce("Sampling", 0.5)
            started.set()

    keys = [worker.submit(endless), worker.submit(lambda: ran.append(True))]
    jobs = [worker.jobs[key] for key in keys]
    started.wait(30)
    assert [job.status for job in jobs] == [
        {"state": "running", "stage": "Sampling", "fraction": 0.5},
        {"state": "waiting"},
    ]
    for key in reversed(keys):
        worker.discard(key)
    assert finished(worker, lambda: Outcome({}))["state"] == "done"
    assert ([job.status["state"] for job in jobs], ran) == (["cancelled"] * 2, [])


def test_a_fault_is_reported_and_the_next_job_runs(worker, capsys):
    assert finished(worker, lambda: 1 / 0) == {
        "state": "failed",
        "message": "ZeroDivisionError: division by zero",
    }
    assert "Traceback" in capsys.readouterr().err
    assert finished(worker, lambda: Outcome({"a": 1}))["view"] == {"a": 1}


def test_only_the_latest_results_are_kept(worker):
    keys = [worker.submit(lambda: Outcome({})) for _ in range(KEPT_JOBS + 3)]
    assert list(worker.jobs) == keys[3:]
