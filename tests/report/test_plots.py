import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import panelwise as pw
from panelwise.report.canvas import row_chart, short, styled, svg

pytestmark = pytest.mark.filterwarnings("error")


def texts(figure):
    return [element.text for element in ElementTree.fromstring(svg(figure)).iterfind(".//{*}text")]


def line(figure, label):
    return next(line for line in figure.axes[0].lines if line.get_label() == label)


def test_the_papers_figure_follows_its_formula():
    for axes, (consistency, severity) in zip(
        pw.plots.response_curves().axes, [(1.5, 1), (0.8, -1)], strict=True
    ):
        ability = axes.lines[0].get_xdata()
        above = [
            1 / (1 + np.exp(-consistency * (ability - step - severity)))
            for step in (-2.25, -0.75, 0.75, 2.25)
        ]
        expected = -np.diff([ability * 0 + 1, *above, ability * 0], axis=0)
        assert np.array([curve.get_ydata() for curve in axes.lines]) == pytest.approx(expected)


def test_names_appear_as_typed(crowd, classroom, odd_names):
    assert set(odd_names) <= set(texts(pw.plots.shares(crowd)))
    assert {"$y$", "構成"} <= set(texts(pw.plots.wright_map(classroom, language="ja")))


def test_letters_that_no_font_has_bring_no_warning():
    names = ["สมชาย", "𓀀", "आर्यन"]
    assert set(names) <= set(texts(styled(lambda: row_chart(names, "")[0])()))


def test_a_figure_is_an_ordinary_one_whatever_the_users_settings(crowd):
    ours = svg(pw.plots.respondents(crowd))
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        figure = pw.plots.respondents(crowd)
        assert svg(figure) == figure._repr_svg_() == ours
        assert matplotlib.rcParams["font.size"] == 30
    assert isinstance(figure, Figure)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    assert picture.getvalue().startswith(b"\x89PNG")


def test_overturned_questions_come_first(crowd):
    overturned = crowd.answers.filter("overturned")
    figure = pw.plots.shares(crowd)
    marks = line(figure, "Actual, overturned")
    assert list(marks.get_ydata()) == list(range(len(overturned))) != []
    assert sorted(marks.get_xdata()) == sorted(overturned["share"])


def test_the_rater_map_puts_each_rater_at_their_estimates(classroom):
    drawn = [
        point for marks in pw.plots.rater_map(classroom).axes[0].lines[2:] for point in marks.get_xydata()
    ]
    assert sorted(map(tuple, drawn)) == sorted(classroom.raters["severity", "consistency"].rows())


def test_a_harsh_raters_curves_lie_to_the_right(classroom):
    harsh, lenient = pw.plots.rater_curves(classroom, ["judgeA", "judgeB"]).axes
    assert (harsh.lines[-1].get_ydata() < lenient.lines[-1].get_ydata()).all()


def test_calibration_averages_to_the_accuracy(evaluation):
    answers = evaluation.answers.filter(method="auto")
    stated, right = line(pw.plots.calibration(evaluation, ["auto"]), "auto").get_data()
    # Twenty questions with distinct probabilities make two bins of ten.
    assert (stated.mean(), right.mean()) == pytest.approx(
        (100 * answers["probability"].mean(), 100 * answers["right"].mean())
    )


def test_a_plot_that_cannot_be_drawn_says_why(classroom, crowd, evaluation):
    for draw, message in [
        (lambda: pw.plots.rater_curves(classroom, ["nobody"]), "no rater 'nobody'"),
        (lambda: pw.plots.grades(classroom, "essay"), "no task 'essay'"),
        (lambda: pw.plots.estimates(crowd), "answered with options"),
        (lambda: pw.plots.calibration(evaluation, ["surprisingly-popular"]), "needs probabilities"),
        (lambda: pw.plots.response_curves(thresholds=(1, 0)), "thresholds that rise"),
    ]:
        with pytest.raises(pw.InputError, match=message):
            draw()


def test_long_names_keep_both_ends():
    assert short("Is this the capital of the state: Philadelphia", 21) == "Is this the c…delphia"
    assert short("これは州都ですか、フィラデルフィア", 12) == "これは…ィア"
