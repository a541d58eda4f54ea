"""``tdtutor fit`` and ``tdtutor.fit``, as a user meets them."""

import hashlib
import json
import tomllib
from pathlib import Path

import anesthetic
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import tdtutor
from tdtutor.cli import main
from tdtutor.measure.simulate import EXAMPLE_DELAYS, simulate

TRUTH = -25.0
A, B = simulate(0, [TRUTH], seasons=2)
TABLE = pd.DataFrame(
    {"mjd": A.t, "mag_A": A.magnitude, "err_A": A.error, "mag_B": B.magnitude, "err_B": B.error}
)


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("tdtutor.cli._keep_compiled_code", lambda: None)
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("lens.csv", index=False)
    return lambda *args: (main(["fit", *args]), *capsys.readouterr())


def test_the_table_says_who_leads(run):
    status, out, err = run("lens.csv")
    assert status == 0
    assert "B leads A by 2" in out
    assert "time mjd [days]; value mag_A [mag], mag_B [mag]; error err_A" in out
    assert "[1/1] lens: searching" in err


def test_json_carries_on_past_bad_files(run, tmp_path):
    (tmp_path / "bad.csv").write_text("nothing here")
    status, out, err = run("bad.csv", "absent.csv", "lens.csv", "--json")
    bad, absent, good = map(json.loads, out.splitlines())
    assert status == 1
    assert "no rows" in bad["error"] and "No such file" in absent["error"]
    assert "error: bad.csv:" in err
    assert (good["file"], good["reference"]) == ("lens.csv", "A")
    delay = good["delays"]["B"]
    assert delay["detected"] is True
    assert abs(delay["median"] - TRUTH) < 3 * delay["std"]
    assert delay["modes"][0]["probability"] > 0.99


def test_one_file_per_curve_in_fluxes(run):
    for curve in A, B:
        flux = 10 ** (-0.4 * (curve.magnitude - 18))
        np.savetxt(f"{curve.name}.txt", np.c_[curve.t, flux, flux * curve.error / 1.0857])
    status, _, err = run("--curves", "B.txt", "A.txt")
    assert status == 1 and "--flux" in err
    result = json.loads(run("--curves", "B.txt", "A.txt", "--flux", "--json")[1])
    assert result["reference"] == "B"
    assert result["delays"]["A"]["median"] == pytest.approx(-TRUTH, abs=1.5)


def test_out_never_overwrites_unasked(run, tmp_path):
    (tmp_path / "other").mkdir()
    TABLE.to_csv("other/lens.csv")
    assert run("lens.csv", "other/lens.csv", "--out", "results")[0] == 0
    assert len(list((tmp_path / "results").iterdir())) == 6
    assert Image.open("results/lens-2_fit.png").height > 800
    assert pd.read_csv("results/lens_samples.csv").delay_B.median() == pytest.approx(TRUTH, abs=1.5)

    precious = tmp_path / "results/lens_samples.csv"
    precious.write_text("mine")
    status, _, err = run("lens.csv", "--out", "results")
    assert status == 1 and "--overwrite" in err and "searching" not in err
    assert precious.read_text() == "mine"
    assert run("lens.csv", "--out", "results", "--overwrite")[0] == 0
    assert precious.read_text() != "mine"


def test_the_example_needs_no_files(run):
    record = json.loads(run("--example", "--json", "--out", ".")[1])
    delays = record["delays"]
    for delay, truth in zip(delays.values(), EXAMPLE_DELAYS, strict=True):
        assert delay["detected"] and abs(delay["median"] - truth) < 3.5 * delay["std"]

    samples = pd.read_csv("example_samples.csv").assign(delay_A=0.0)
    assert record["covariance"]["images"] == ["B", "C", "D"]
    covariance = samples[["delay_B", "delay_C", "delay_D"]].cov(ddof=0)
    np.testing.assert_allclose(record["covariance"]["matrix"], covariance, atol=1e-6)
    assert [p["from"] + p["to"] for p in record["pairs"]] == ["AB", "AC", "AD", "BC", "BD", "CD"]
    for pair in record["pairs"]:
        gap = samples[f"delay_{pair['to']}"] - samples[f"delay_{pair['from']}"]
        assert (pair["median"], pair["std"]) == pytest.approx((gap.median(), gap.std()), rel=1e-3)


def test_a_saved_result_says_where_it_came_from(run):
    TABLE.assign(mag_B=TABLE.mag_B + (TABLE.index == 30)).to_csv("spiked.csv", index=False)
    result = tdtutor.fit("spiked.csv", max_delay=100, seed=3)
    summary, samples, _ = result.save("out")
    assert summary == Path("out/spiked_delays.json")
    record = json.loads(summary.read_text())
    assert (record["version"], record["format"]) == (tdtutor.__version__, 2)
    assert record["settings"].items() >= {"max_delay": 100, "seed": 3}.items()
    digest = hashlib.sha256(Path("spiked.csv").read_bytes()).hexdigest()
    assert record["inputs"] == [{"file": "spiked.csv", "sha256": digest}]
    assert pytest.approx(A.t[30], abs=1e-6) in record["outliers"]["B"]
    chain = anesthetic.read_chains(samples)
    assert list(chain.columns) == list(result.measurement.draws)
    np.testing.assert_allclose(chain.delay_B, result.measurement.draws["delay_B"], rtol=1e-7)


def test_a_table_of_lenses_is_a_batch(run, tmp_path):
    other_band = TABLE.assign(mjd=TABLE.mjd + 0.01, mag_A=TABLE.mag_A + 0.4, filter="g")
    table = pd.concat([TABLE.assign(filter="r"), other_band]).assign(lens="../Q 1")
    table = pd.concat([table, TABLE[:5].assign(lens="Q2", filter="r")])
    table.rename(columns={"mjd": "when"}).to_csv("many.csv.gz")
    status, out, err = run("many.csv.gz", "--column", "time=when")
    assert status == 1 and "lens ../Q 1: the input mixes the bands g, r" in err and not out

    options = "--column", "time=when", "--band", "r"
    status, out, _ = run("many.csv.gz", *options, "--json", "--out", "out")
    good, short = map(json.loads, out.splitlines())
    assert status == 1 and short["lens"] == "Q2" and "too few points" in short["error"]
    assert good["delays"]["B"]["median"] == pytest.approx(TRUTH, abs=1.5)
    assert good["columns"]["B"]["band"] == {"column": "filter", "label": "r"}
    assert (tmp_path / "out/many_.._Q_1_delays.json").exists()


def test_an_unusable_folder_is_found_before_the_fit(run):
    status, _, err = run("lens.csv", "--out", "lens.csv/results")
    assert status == 1 and "cannot write" in err and "searching" not in err


def test_a_full_disk_does_not_lose_the_fit(run, monkeypatch):
    def full(*args, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("tdtutor.files.saving.write_all", full)
    status, out, err = run("lens.csv", "--out", "results")
    assert status == 1 and "No space" in err and "B leads A by 2" in out


def test_one_version(capsys):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"tdtutor {project['version']}\n"


@pytest.mark.parametrize("args", [(), ("lens.csv", "--example")])
def test_exactly_one_source_of_data(run, args):
    status, _, err = run(*args)
    assert status == 1 and "give one of" in err


def test_samples_and_a_chosen_reference():
    result = tdtutor.fit(TABLE, reference="B")
    assert isinstance(result.samples, anesthetic.Samples)
    assert result.samples["delay_A"].median() == pytest.approx(result.delays["A"].median, abs=0.02)
    assert result.samples["delay_A"].std() == pytest.approx(result.delays["A"].std, rel=0.02)
    assert result.delays["A"].median > 0
    with pytest.raises(ValueError, match="the images are A, B"):
        tdtutor.fit(TABLE, reference="Z")


def test_an_undetected_delay_lists_its_modes_and_names_stay_text(tmp_path):
    name = "<b>$\\oops{$\x1b"
    result = tdtutor.fit({"A": A, name: simulate(1, [], seasons=2)[0]})
    assert "not detected" in str(result) and "Modes of <b>" in str(result)
    assert "\x1b" not in str(result)
    html = result._repr_html_()
    assert "<b>" not in html and "&lt;b&gt;" in html and "<img" in html
    columns = pd.read_csv(result.save(tmp_path)[1]).columns
    assert f"undetected_delay_{name}" in columns and f"delay_{name}" not in columns
    record = result.to_dict()
    assert record["covariance"] == {"images": [], "matrix": []}
    assert record["pairs"][0]["median"] is None
