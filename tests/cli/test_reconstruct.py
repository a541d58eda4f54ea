import hashlib
import io
import json

import numpy as np
import pytest
from astropy.io import fits
from lenstronomy.LensModel.lens_model import LensModel
from lenstronomy.LightModel.light_model import LightModel
from scipy.signal import convolve2d

import tdtutor
from tdtutor.cli import main
from tdtutor.reconstruction import REFUSED, RESULTS

MASS = {"theta_E": 0.9, "gamma": 1.9, "e1": 0.12, "e2": -0.07, "center_x": 0.15, "center_y": -0.1}
SHEAR = {"gamma1": -0.03, "gamma2": 0.04}
UNIT = 1e-19


@pytest.fixture
def arguments(tmp_path, monkeypatch):
    """A lens traced by lenstronomy, saved as awkwardly as the command allows."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tdtutor.cli._keep_compiled_code", lambda: None)
    y, x = np.meshgrid(
        *((np.arange(5 * n) - (5 * n - 1) / 2) * 0.016 for n in (44, 56)), indexing="ij"
    )
    rays = LensModel(["EPL", "SHEAR"]).ray_shooting(x.ravel(), y.ravel(), [MASS, SHEAR])
    source = {"amp": 1, "R_sersic": 0.15, "n_sersic": 1, "e1": 0.1, "e2": 0.1}
    source |= {"center_x": 0.2, "center_y": -0.05}
    light = LightModel(["SERSIC_ELLIPSE"]).surface_brightness(*rays, [source])
    psf = np.outer([1, 4, 1], [1, 3, 1]) * 7.0
    light = convolve2d(light.reshape(44, 5, 56, 5).mean((1, 3)), psf, mode="same")
    image = UNIT * np.random.default_rng(0).normal(25 * light / light.max())
    image[30, 20:40] = np.nan
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(image.astype(">f4"))]).writeto("lens.fits")
    fits.writeto("psf.fits", psf)
    return f"reconstruct lens.fits --noise {UNIT} --pixel-scale 0.08 --psf psf.fits".split()


def test_it_recovers_the_lens_and_keeps_earlier_results(arguments, tmp_path, capsys, monkeypatch):
    earlier, folder = tmp_path / "lens-reconstruction", tmp_path / "lens-reconstruction-2"
    earlier.mkdir()
    monkeypatch.setattr("sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main([*arguments, "--seed", "1"]) == 0
    printed = capsys.readouterr()
    summary = json.loads((folder / "lens.json").read_text())
    assert f"{summary['lens']['theta_E']['mean']:.4f}".encode() in pipe.buffer.getvalue()
    for name, truth in (MASS | SHEAR).items():
        assert abs(summary["lens"][name]["mean"] - truth) < 3.5 * summary["lens"][name]["std"]
    assert summary["lens"]["theta_E"]["std"] < 0.01
    assert summary["reduced_chi2"] == pytest.approx(1, abs=0.15)
    assert "Newton step 1" in printed.err

    assert summary["version"] == tdtutor.__version__
    assert summary["settings"] == {"pixel_scale": 0.08, "seed": 1, "masses": None, "lights": None}
    image, noise, psf = summary["inputs"]
    assert image["sha256"] == hashlib.sha256((tmp_path / "lens.fits").read_bytes()).hexdigest()
    assert (noise["value"], psf["file"]) == (UNIT, "psf.fits")
    stds = [summary["lens"][name]["std"] for name in summary["covariance"]["parameters"]]
    np.testing.assert_allclose(np.diag(summary["covariance"]["matrix"]), np.square(stds))

    assert not any(earlier.iterdir())
    assert {path.name for path in folder.iterdir()} == set(RESULTS)
    residuals = fits.getdata(folder / "residuals.fits")
    assert residuals.shape == (44, 56) and np.isnan(residuals).sum() == 20
    assert np.nanstd(residuals) == pytest.approx(1, abs=0.1)
    source, header = fits.getdata(folder / "source_mean.fits", header=True)
    assert 10 * UNIT < source.max() < 100 * UNIT
    assert (header["CRVAL1"], header["CRVAL2"]) == pytest.approx((0.2, -0.05), abs=0.04)


def test_a_refused_fit_leaves_its_model_clearly_marked(arguments, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tdtutor.measure.lens.criteria.MAX_CHI2", 0.1)
    assert main([*arguments, "--json", "--out", "out"]) == 1
    printed = capsys.readouterr()
    assert "does not describe the image" in printed.err and not printed.out
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(REFUSED)
    record = json.loads((tmp_path / "out/refused.json").read_text())
    assert "lens" not in record and "does not describe" in record["refused"]
    residuals, header = fits.getdata("out/refused_residuals.fits", header=True)
    difference = fits.getdata("lens.fits") - fits.getdata("out/refused_model.fits")
    np.testing.assert_allclose(residuals, difference / UNIT, atol=1e-6)
    assert header["REFUSED"] is True


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--out", "."], "summary.png exists"),
        (["--out", "summary.png/new"], "not a writable folder"),
        (["--noise", "-1"], "must be positive"),
        (["--noise", "psf.fits"], "noise map has shape (3, 3)"),
        (["--noise", "1"], "no arcs"),
        (["--mask", "absent.fits"], "absent.fits"),
        (["--example"], "makes its own image"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(arguments, tmp_path, capsys, extra, message):
    (tmp_path / "summary.png").write_text("mine")
    assert main([*arguments, "--json", *extra]) != 0
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out
    assert (tmp_path / "summary.png").read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 3
