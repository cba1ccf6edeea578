"""Simulated surveys whose respondents do not behave as any of the package's models assume.

Each generator returns a table of responses and a table of true answers.
"""

import numpy as np
import polars as pl


def _tables(said, truth, names, **columns):
    """Tables from arrays of questions × respondents."""
    question, respondent = np.indices(said.shape).reshape(2, -1)
    names = np.array(names)
    table = {"question": question, "respondent": respondent, "answer": names[said.ravel()]}
    table |= {name: values.ravel() for name, values in columns.items()}
    return pl.DataFrame(table), pl.DataFrame({"question": np.arange(len(truth)), "truth": names[truth]})


def knowers(
    questions=20,
    people=30,
    know=(0.8, 1),
    options=2,
    misclicks=0.05,
    spammers=0,
    overestimate=0,
    traps=0,
    projection=0.1,
    noise=0.08,
    seed=1,
):
    """Some people know each answer, and roughly how many do. The rest guess, and expect some company.

    Spammers vote and predict at random. Those who `overestimate` add that much to the share that they expect
    of the option that they think popular. On a share of the questions, the `traps`, 25% to 45% know, and the
    rest fall for one wrong option and expect most others to.
    """
    generator, shape = np.random.default_rng(seed), (questions, people)
    truth = generator.integers(options, size=questions)
    trap = generator.random((questions, 1)) < traps
    known = np.where(trap, generator.uniform(0.25, 0.45, trap.shape), generator.uniform(*know, trap.shape))
    knows = generator.random(shape) < known
    lure = ((truth + 1) % options)[:, None]
    meant = np.where(knows, truth[:, None], np.where(trap, lure, generator.integers(options, size=shape)))

    company = np.where(knows, known + (1 - known) / options, projection + 1 / options)
    company = np.where(trap, np.where(knows, 1 - known, 0.8), company)
    company = np.clip(company + overestimate + generator.normal(0, noise, shape), 0, 1)[..., None]
    popular = np.where(trap, lure, meant)[..., None] == np.arange(options)
    predicted = np.where(popular, company, (1 - company) / (options - 1))

    slip = generator.integers(1, options, size=shape) * (generator.random(shape) < misclicks)
    spam = np.arange(people) < spammers * people
    said = np.where(spam, generator.integers(options, size=shape), (meant + slip) % options)
    predicted = np.where(spam[:, None], generator.dirichlet(np.ones(options), shape), predicted)
    if options == 2:
        return _tables(said, truth, ["no", "yes"], predicted_share=predicted[..., 1])
    names = [f"c{at:02}" for at in range(options)]
    return _tables(
        said, truth, names, **{f"predicted_{name}": predicted[..., at] for at, name in enumerate(names)}
    )


def workers(questions, people, each, rates, seed=1):
    """Simulated votes. A fifth of the workers always guess, and all have their own way of guessing."""
    generator, options = np.random.default_rng(seed), len(rates)
    truth = generator.choice(options, questions, p=rates)
    knows = generator.uniform(0.2, 0.9, people) * (generator.random(people) > 0.2)
    habits = generator.dirichlet(np.full(options, 2), people).cumsum(1)
    question = np.repeat(np.arange(questions), each)
    worker = np.concatenate([generator.choice(people, each, replace=False) for _ in truth])
    guess = (habits[worker, :-1] < generator.random((len(worker), 1))).sum(1)
    answer = np.where(generator.random(len(worker)) < knows[worker], truth[question], guess)
    table = pl.DataFrame({"question": question, "respondent": worker, "answer": answer})
    return table, pl.DataFrame({"question": np.arange(questions), "truth": truth})


def with_shares(table, options, named, seed=1):
    """Votes from `workers`, with `named` predicted shares each: for its own answer and the next few."""
    own = np.random.default_rng(seed).uniform(0.3, 0.8, len(table)).round(2)
    return pl.concat(
        table.with_columns(
            option=(pl.col("answer") + step) % options,
            predicted_share=((1 - own) / (named - 1)).round(4) if step else own,
        )
        for step in range(named)
    )


def confused(questions, people, each, options, alike, seed=1):
    """Simulated votes with confusions between options. The higher `alike`, the more people share theirs."""
    generator = np.random.default_rng(seed)
    truth = generator.choice(options, questions, p=generator.dirichlet(np.full(options, 5)))
    common = generator.dirichlet(np.full(options, 0.5), options)
    slips = np.stack([generator.dirichlet(alike * row + 0.05, people) for row in common], axis=1)
    knows = generator.beta(3, 2.5, (people, 1, 1))
    chances = (knows * np.eye(options) + (1 - knows) * slips).cumsum(2)
    question = np.repeat(np.arange(questions), each)
    worker = np.concatenate([generator.choice(people, each, replace=False) for _ in truth])
    answer = (chances[worker, truth[question], :-1] < generator.random((len(worker), 1))).sum(1)
    table = pl.DataFrame({"question": question, "respondent": worker, "answer": answer})
    return table, pl.DataFrame({"question": np.arange(questions), "truth": truth})


def copiers(questions, people, share, seed=1):
    """Simulated votes. This share of the people copy a source that is right 60% of the time."""
    generator = np.random.default_rng(seed)
    truth = generator.random(questions) < 0.5
    source = truth ^ (generator.random(questions) > 0.6)
    slip = generator.random((people, questions))
    said = np.where(
        np.arange(people)[:, None] < share * people, source ^ (slip < 0.15), truth ^ (slip < 0.25)
    )
    respondent, question = np.indices(said.shape).reshape(2, -1)
    table = pl.DataFrame({"question": question, "respondent": respondent, "answer": said.ravel().astype(int)})
    return table, pl.DataFrame({"question": np.arange(questions), "truth": truth.astype(int)})
