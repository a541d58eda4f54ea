import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from tdtutor.files import slacs
from tdtutor.files.fits_images import as_fits, read_image

IMAGE = np.arange(12.0).reshape(3, 4)


def save(path, primary=None, **extensions):
    hdus = [fits.ImageHDU(data, name=name) for name, data in extensions.items()]
    fits.HDUList([fits.PrimaryHDU(primary), *hdus]).writeto(path)
    return path


@pytest.mark.parametrize("dtype", [">f4", "<f8", "i2", "u2"])
@pytest.mark.parametrize("name", ["a.fits", "A.FIT", "a.fits.gz"])
def test_any_type_and_spare_axes(tmp_path, dtype, name):
    path = save(tmp_path / name, IMAGE.astype(dtype)[None, None])
    np.testing.assert_array_equal(read_image(path), IMAGE)


def test_compressed_extension(tmp_path):
    fits.CompImageHDU(IMAGE.astype("i4")).writeto(tmp_path / "a.fits")
    np.testing.assert_array_equal(read_image(tmp_path / "a.fits"), IMAGE)


def test_scaled_integers_with_blank_pixels(tmp_path):
    hdu = fits.PrimaryHDU(IMAGE.astype("i2"))
    hdu.header.update(BSCALE=0.5, BZERO=3.0, BLANK=7)
    hdu.writeto(tmp_path / "a.fits")
    expected = np.where(IMAGE == 7, np.nan, 0.5 * IMAGE + 3)
    np.testing.assert_array_equal(read_image(tmp_path / "a.fits"), expected)


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data + b"trailing text",
        lambda data: data + bytes(2880),
        lambda data: data.replace(b"'SCI     '", b"'sci     '"),
        lambda data: data.replace(b"'Muller  '", "'Müller '".encode()),
        lambda data: data.replace(b"'Muller  '", b"unquoted  "),
        lambda data: data[: -2880 + IMAGE.nbytes],
    ],
    ids=["junk", "zeros", "lower case", "not ASCII", "bad card", "no padding"],
)
def test_files_that_bend_the_standard(tmp_path, spoil):
    catalogue = fits.BinTableHDU.from_columns([fits.Column("x", "E", array=[1.0])])
    science = fits.ImageHDU(IMAGE, fits.Header({"OBSERVER": "Muller"}), name="SCI")
    path = tmp_path / "my lens [final].fits"
    fits.HDUList([fits.PrimaryHDU(), catalogue, fits.ImageHDU(2 * IMAGE), science]).writeto(path)
    spoilt = spoil(path.read_bytes())
    assert spoilt != path.read_bytes()
    path.write_bytes(spoilt)
    np.testing.assert_array_equal(read_image(path), IMAGE)


def test_extensions_go_by_role_name_or_number(tmp_path):
    path = save(tmp_path / "a.fits", ERR=IMAGE + 1, SCI=IMAGE, OTHER=IMAGE + 2)
    np.testing.assert_array_equal(read_image(path), IMAGE)
    np.testing.assert_array_equal(read_image(path, "noise"), IMAGE + 1)
    np.testing.assert_array_equal(read_image(f"{path}[other]"), IMAGE + 2)
    np.testing.assert_array_equal(read_image(f"{path}[3]"), IMAGE + 2)
    with pytest.raises(ValueError, match=r"choose the psf among \[1\] ERR, \[2\] SCI"):
        read_image(path, "psf")


@pytest.mark.filterwarnings("ignore:File may have been truncated")
def test_unreadable_files_are_named(tmp_path):
    (tmp_path / "text.fits").write_text("1 2 3")
    whole = save(tmp_path / "whole.fits", np.ones((100, 100)))
    (tmp_path / "cut.fits").write_bytes(whole.read_bytes()[:9000])
    save(tmp_path / "empty.fits")
    save(tmp_path / "cube.fits", np.ones((2, 3, 4)))
    for name in ("text", "cut", "empty", "cube", "missing"):
        with pytest.raises((ValueError, OSError), match=f"{name}.fits"):
            read_image(tmp_path / f"{name}.fits")


def test_the_header_places_the_pixels(tmp_path):
    (tmp_path / "a.fits").write_bytes(as_fits(IMAGE, 1 + 2j, 0.1))
    corner = WCS(fits.getheader(tmp_path / "a.fits")).pixel_to_world_values(0, 0)
    np.testing.assert_allclose(corner, [0.85, 1.9])


def test_offline_the_lens_is_a_labelled_look_alike(monkeypatch):
    def unavailable(name):
        raise slacs.Unavailable(name)

    monkeypatch.setattr(slacs, "fetch", unavailable)
    exposure = slacs.load()
    assert exposure.simulated and (exposure.image / exposure.noise).max() > 10


def test_the_real_lens_loads(real_data):
    exposure = slacs.load()
    assert not exposure.simulated and exposure.image.shape == exposure.noise.shape == (281, 281)
