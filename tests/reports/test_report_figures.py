import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from matplotlib.text import Text
from scipy.stats import norm

from exemplar_store.core.errors import InputError
from exemplar_store.reports.figures import Bars, Densities, HeatMap, Lines, Scatter, Series
from exemplar_store.reports.panels import density

LABELS = ["t͡ʃʰ n̩ ɐ̯ ɛ̃ː", r"$\nonsense$", "_first", "a\x1b[0m\n", "long" * 60 + "end"]
CURVE = Lines("curve", "Curve", [Series(LABELS[0], [1, 2], [0.5, 0.7])], note="leave-one-out")


def texts(drawn):
    return [text.get_text() for text in drawn.findobj(Text)]


@pytest.mark.parametrize("kind", [Lines, Bars, Densities, Scatter])
def test_awkward_series_are_drawn_inside_the_page(kind):
    x = LABELS[:3] if kind is Bars else [0.1, 0.5, 1]
    series = [Series(label, x, [1, None, 3], [0, None, 2], [2, None, 4]) for label in LABELS]
    series += [Series("one", x[:1], [1], panel=LABELS[1]), Series("none", x, [None] * 3)]
    drawn = kind("name", LABELS[-1], series, x_label=LABELS[1], note=LABELS[-1]).draw()
    legend = [text.get_text() for text in drawn.legends[0].get_texts()]
    assert legend[:4] == [LABELS[0], r"\$\nonsense\$", "_first", r"a\x1b[0m\n"]
    assert legend[4].endswith("end")
    assert legend[5:] == ["one"]
    used = drawn.get_tightbbox()
    assert drawn.bbox_inches.contains(*used.p0)
    assert drawn.bbox_inches.contains(*used.p1)


def test_a_heat_map_shades_by_the_whole_row_and_says_what_it_leaves_out():
    names = [f"o{number}" for number in range(25)]
    counts = np.eye(25, dtype=int) * 1_000
    counts[0, 24] = 3_000
    drawn = HeatMap("h", "H", names, names, counts.tolist(), by_row=True, format=",").draw()
    assert drawn.axes[0].collections[0].get_array().diagonal()[:2].tolist() == [0.25, 1]
    assert "The first 20 of 25 rows. The first 20 of 25 columns." in texts(drawn)


def test_too_many_series_are_cut_and_none_is_no_failure():
    many = [Series(str(number), [1], [number]) for number in range(30)]
    assert "The first 8 of 30 series." in texts(Lines("l", "L", many).draw())
    assert "There is nothing to draw." in texts(Bars("b", "B", []).draw())


def test_a_letter_that_no_font_has_gives_one_notice(caplog):
    figure = Bars("b", "B", [Series("", ["a\U0010fff0", *LABELS[:1]], [1, 2])])
    assert {"a<U+10FFF0>", LABELS[0]} <= set(texts(figure.draw()))
    figure.render("svg")
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_a_density_is_the_reflected_kernel_estimate():
    values = np.random.default_rng(0).beta(5, 1, 500)
    x, found = density(values, np.ones(500))
    bandwidth = 0.9 * values.std() * 500**-0.2
    expected = sum(norm.pdf(x[:, None], at, bandwidth) for at in (values, 2 - values)).mean(axis=1)
    assert found == pytest.approx(expected, abs=0.02)
    assert found.mean() == pytest.approx(1)


def test_files_are_the_same_in_any_thread_and_process_and_under_any_settings(tmp_path):
    kinds = ["png", "svg", "pdf"]
    program = (
        "from exemplar_store.reports.figures import *\nimport sys\n"
        f"figure = Lines('curve', 'Curve', {CURVE.series!a}, note='leave-one-out')\n"
        f"for kind in {kinds}: figure.save('curve.' + kind)\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    with matplotlib.rc_context({"font.size": 30}), ThreadPoolExecutor(3) as threads:
        png, svg, pdf = threads.map(CURVE.render, kinds)
        assert matplotlib.rcParams["font.size"] == 30
    assert [png, svg, pdf] == [(tmp_path / f"curve.{kind}").read_bytes() for kind in kinds]
    assert b"/FontFile2" in pdf
    assert b"<text" not in svg


def test_an_unknown_format_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="png, svg or pdf"):
        CURVE.save(tmp_path / "curve.jpg")
    assert not list(tmp_path.iterdir())
