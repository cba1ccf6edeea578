"""The report of `compare`."""

from panelwise.api.compare import Comparison
from panelwise.api.reports.shared import begin, left_out, plotter, reading_section
from panelwise.report.language import Words
from panelwise.report.page import Opening, Section
from panelwise.report.table import Table, having


def opening(comparison: Comparison, words: Words) -> Opening:
    verdict, models = comparison.verdict, comparison.tables()["models"]
    headline = words("compare.headline", model=verdict.model) if verdict else words("compare.none")
    found = begin(comparison, "compare", headline, words)
    found.figures = [
        (f"{len(comparison.ratings):,}", words("figure.ratings")),
        (f"{len(models):,}", words("figure.fitted")),
        (f"{models['rank'].count():,}", words("figure.ranked")),
    ]
    found.steps = left_out(comparison, words)
    if verdict is None:
        found.findings.append(words("compare.unranked", names=words.some(models["model"])))
        found.steps.append(words("compare.step.check"))
        return found
    reason = (
        "only"
        if verdict.rival is None
        else "clear"
        if verdict.clear
        else "close"
        if verdict.lead >= 0
        else "simpler"
    )
    found.findings.append(words(f"compare.{reason}", **vars(verdict), gap=abs(verdict.lead)))
    if about := words.get(f"model.{verdict.model}"):
        found.findings.append(about)
    if verdict.doubtful and verdict.rival:
        found.findings.append(words("compare.doubtful"))
    if len(unranked := models.filter(models["rank"].is_null())["model"]):
        found.findings.append(words("compare.unranked", names=words.some(unranked)))
    found.steps.append(
        words(
            "compare.step.default" if verdict.model == "auto" else "compare.step.grade", model=verdict.model
        )
    )
    found.steps.append(words("compare.step.limit"))
    return found


def main_table(comparison: Comparison) -> Table:
    models = comparison.tables()["models"]
    shown = "model", "rank", "parameters", "elpd_loo", "elpd_diff", "elpd_diff_se", "waic", "bic", "schwarz"
    return Table("models", having(models, *shown, "log_likelihood"), "models.csv")


def sections(comparison: Comparison, words: Words) -> list[Section]:
    models = comparison.tables()["models"]
    checks = having(
        models, "model", "status", "min_ess", "max_rhat", "p_loo", "high_pareto_k", "max_pareto_k"
    )
    drawn = plotter(comparison, words)("models") if comparison.verdict else []
    about = [text for name in models["model"] if (text := words.get(f"model.{name}"))]
    return [
        Section("models", plots=drawn, tables=[main_table(comparison)]),
        Section("about_models", about),
        Section("convergence", tables=[Table("model_checks", checks, "models.csv", ("status",))]),
        reading_section(comparison, words, comparison.reading.notes),
    ]
