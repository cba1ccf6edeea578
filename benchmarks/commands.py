"""Every command through Python, the command and the page, on tiny, usual and large simulated inputs.

    python -m benchmarks.commands [--cpu] [--sizes 30 300 3000] [--ways python command page] [WORD ...]

Words choose the jobs whose names hold them. Python reads and saves the same files as the command, with its
libraries loaded. The page is timed over loopback, from making the project to the report's arrival.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import httpx
import numpy as np
import polars as pl
import uvicorn

import panelwise as pw
from benchmarks.crowd_studies import show
from panelwise.api.releasing import release
from panelwise.app.guard import LOOPBACK, Guard
from panelwise.app.routes import PURPOSES, application
from panelwise.app.workspace import Workspace
from panelwise.projects.student import Judgement, Student

RUBRIC = pl.DataFrame({"criterion": ["Argument", "Evidence"], "low": 1, "high": 5})
COMMENT = "The argument is clear, but the second section needs sources. 結論は説得力があります。" * 3


def peers(count, **design):
    return pw.simulate_ratings(persons=count, **{"tasks": 4, "reviews": 4, "model": "auto"} | design).ratings


def roster(count):
    ids, number = peers(count, tasks=1)["person"].unique().sort(), pl.int_range(pl.len())
    return ids.to_frame().with_columns(
        name=pl.format("山田 {}子", number),
        email=pl.format("{}@example.edu", "person"),
        team=pl.format("team{}", number // 5),
    )


def course(count):
    ratings = peers(count, tasks=3, criteria=4, reviews=3)
    marks = ratings.group_by("person", "task", "criterion", maintain_order=True).agg(pl.col("score").max())
    comments = ratings.with_columns(comment=pl.format("{} ({})", pl.lit(COMMENT), pl.int_range(pl.len())))
    return comments, {"roster": roster(count), "staff": marks.head(40), "pass_mark": 10, "excel": True}


def panel(count):
    ratings = pw.simulate_ratings(persons=count, tasks=2, criteria=3, raters=12, reviews=2).ratings
    month = pl.col("person").rank("dense") * 6 // (count + 1) + 1
    return ratings.with_columns(time=pl.date(2026, month, 1)), {"period": "month"}


def sections(count):
    tables = [peers(30, tasks=2, seed=at).with_columns(course=pl.lit(f"c{at}")) for at in range(count // 30)]
    return pl.concat(tables), {"by": "course"}


def saved_fit(count):
    ratings = pw.simulate_ratings(persons=count, tasks=2, raters=8, reviews=2).ratings
    later = ratings.with_columns(pl.format("new{}", "person").alias("person"))
    return later, {"fit": pw.grade(ratings).files(report=False)["fit.json"].encode()}


def teammates(count):
    members = roster(count).select("person", "team")
    pairs = members.join(members.rename({"person": "rater"}), "team", maintain_order="left").drop("team")
    return pairs.with_columns(score=np.random.default_rng(1).integers(2, 6, len(pairs))), {"roster": members}


def votes(count, **design):
    return pw.simulate_responses(**{"questions": count, "respondents": 30} | design).tables()


def estimates(count):
    table, generator = votes(count)["responses"].select("question", "respondent"), np.random.default_rng(1)
    truth = table["question"].rank("dense").to_numpy()
    return table.with_columns(estimate=(truth * generator.lognormal(0, 0.4, len(table))).round(2)), {}


def with_truth(count):
    tables = votes(count // 3)
    return tables["responses"], {"truth": tables["truth"].select("question", "truth")}


# A job's name begins with its command. Its function gives the main table and the options, for a size.
JOBS = {
    "grade, on 0-100": lambda n: (peers(n, categories=50).with_columns(pl.col("score") * 2), {}),
    "grade: rubric, comments, roster, staff, Excel": course,
    "grade --by, courses of 30": sections,
    "grade: a panel's rater study": panel,
    "grade --estimator jmle, rater study": lambda n: (panel(n)[0], {"estimator": "jmle"}),
    "grade --fit": saved_fit,
    # Where a person's works are unrelated, the models with one ability each have two modes and mix slowly.
    "grade --compare": lambda n: (peers(n, tasks=2, model="uto-ueno"), {"compare": True}),
    "compare, a panel": lambda n: (peers(n, tasks=1, criteria=3, raters=6, reviews=2), {}),
    "rank proposals": lambda n: (peers(n, tasks=1, criteria=3, raters=n // 5, reviews=3), {"top": n // 10}),
    "rank pairs": lambda n: (
        pw.simulate_pairs(persons=n, raters=20, comparisons=12 * n).tables()["pairs"],
        {},
    ),
    "aggregate, 4 options": lambda n: (votes(n, options=4)["responses"], {}),
    "aggregate, 20 questions": lambda n: (votes(20, respondents=3 * n, confidence=True)["responses"], {}),
    "aggregate numbers": estimates,
    "evaluate": with_truth,
    "contribution": teammates,
    "plan, teams apart": lambda n: (roster(n), {"reviews": 4, "tasks": "6", "team": "team"}),
    "plan, a panel": lambda n: (
        roster(n),
        {"reviews": 3, "raters": pl.DataFrame({"rater": list("ABCDEFGH")})},
    ),
    "check": lambda n: (course(n)[0], {}),
    "simulate_ratings": lambda n: (None, {"persons": n, "criteria": 4}),
    "collect_reviews": lambda n: (roster(n), {"reviews": 3, "rubric": RUBRIC}),
    "project_release": None,
}


def as_files(table, options, folder):
    """The same inputs, with each table in a file."""

    def saved(name, value):
        if isinstance(value, pl.DataFrame):
            value.write_csv(path := folder / f"{name}.csv")
        elif isinstance(value, bytes):
            (path := folder / f"{name}.json").write_bytes(value)
        else:
            return value
        return path

    return saved("source", table), {name: saved(name, value) for name, value in options.items()}


def reviewed(count, folder):
    """A project whose students have all reviewed."""
    project, generator = (
        pw.collect_reviews(roster(count), rubric=RUBRIC, reviews=3, out=folder),
        np.random.default_rng(1),
    )
    students = [Student(project, one.person) for one in project.people()]
    with project.database.transaction():
        for student in students:
            student.hand_in(project.task("task1"), str(generator.integers(2, 5)), "", None)
    project.set_phase("task1", "review")
    task = project.task("task1")
    with project.database.transaction():
        for student in students:
            for review in student.reviews(task):
                level = int(student.work_to_review(task, review.handle).text)
                scores = {one.name: level + int(generator.integers(-1, 2)) for one in task.rubric}
                student.save_review(task, review.handle, Judgement(scores, COMMENT), send=True)
    project.close()
    return folder


def in_python(command, source, options, out, _):
    if command == "project_release":
        release(pw.open_project(source), ["task1"])
    elif command == "collect_reviews":
        pw.collect_reviews(source, **options, out=out)
    else:
        getattr(pw, command)(*filter(None, [source]), **options).save(out)


def by_command(command, source, options, out, _):
    words = [*command.split("_"), *filter(None, [source])]
    for name, value in (options | ({} if command == "project_release" else {"out": out})).items():
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    subprocess.run([sys.executable, "-m", "panelwise", *map(str, words)], check=True, capture_output=True)


def in_page(command, source, options, _, client):
    project = client.post("new", data={"purpose": command}).json()["address"]
    for name, value in ({"source": source} | options).items():
        if isinstance(value, Path):
            client.post(
                project + "do/upload", data={"role": name}, files={"file": (value.name, value.read_bytes())}
            )
        else:
            typed = "on" if value is True else value
            client.post(project + "do/set", data={"scope": command, "name": name, "value": typed})
    client.get(project)
    client.post(project + "do/run", data={"command": command})
    while client.get(project + "progress", params={"command": command}).json()["running"]:
        pass
    client.get(project)
    client.get(f"{project}results/{command}/report.html")


WAYS = {"python": in_python, "command": by_command, "page": in_page}


@contextmanager
def page_client():
    """The page's server, in this process so that its CPU time can be counted."""
    with socket.create_server((LOOPBACK, 0)) as listener, tempfile.TemporaryDirectory() as folder:
        os.environ["PANELWISE_PROJECTS"] = folder
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        workspace = Workspace()
        workspace.warm_up = lambda _: None
        guard = Guard(application("token", workspace, lambda: None), listener.getsockname()[1], "token")
        server = uvicorn.Server(uvicorn.Config(guard, log_level="error", lifespan="off"))
        (thread := Thread(target=server.run, args=[[listener]])).start()
        hooks = {"response": [httpx.Response.raise_for_status]}
        try:
            with httpx.Client(
                base_url=guard.address, trust_env=False, timeout=600, event_hooks=hooks
            ) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
            workspace.close()


def seconds(job, size, way, client, clock):
    command = job.replace(",", " ").replace(":", " ").split()[0]
    if way == "page" and command not in PURPOSES:
        return None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = as_files(*JOBS[job](size), folder) if JOBS[job] else (reviewed(size, folder / "class"), {})
        began = clock()
        WAYS[way](command, *inputs, folder / "out", client)
        return clock() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--sizes", nargs="+", type=int, default=[30, 300, 3000])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    given = parser.parse_args()
    clock = (lambda: sum(os.times()[:4])) if given.cpu else time.perf_counter

    def row(job):
        # The first run compiles and imports.
        seconds(job, 30, "python", client, clock)
        times = [[seconds(job, size, way, client, clock) for size in given.sizes] for way in given.ways]
        return [
            job,
            *(" / ".join(f"{one:.2f}" for one in some) if None not in some else "" for some in times),
        ]

    with page_client() as client:
        title = f"{'CPU seconds' if given.cpu else 'Seconds'} at sizes {' / '.join(map(str, given.sizes))}"
        show(
            title,
            ["Job", *given.ways],
            (row(job) for job in JOBS if any(word in job for word in given.words)),
        )


if __name__ == "__main__":
    main()
