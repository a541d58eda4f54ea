"""One known double, saved as astronomers save it, gives the truth or a refusal with its cure."""

import io

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from astropy.time import Time

from tdtutor.files.light_curves import read_light_curves

_rng = np.random.default_rng(5)
T = np.concatenate([58000 + 365 * year + 4 * np.arange(50) for year in range(3)])
T = (T + _rng.integers(0, 2, len(T)) + _rng.uniform(0.05, 0.35, len(T))).round(4)
N, ROW = len(T), np.arange(len(T))
_days, _walk = np.arange(57900, 59100), np.cumsum(_rng.normal(0, 0.008, 1200))
ERROR = _rng.uniform(0.008, 0.014, (2, N)).round(4)
MAG = np.array([18 + np.interp(T, _days, _walk), 18.6 + np.interp(T - 50, _days, _walk)])
MAG = (MAG + ERROR * _rng.normal(size=(2, N))).round(4)
FLUX = 10 ** (-0.4 * (MAG - 23.9))
FLUX_ERROR = FLUX * ERROR * np.log(10) / 2.5
PERCENT = 100 * FLUX_ERROR / FLUX
DATES = pd.Series(pd.Timestamp("1858-11-17") + pd.to_timedelta(T, "D"))
YEARS = Time(T, format="mjd").decimalyear
SOME = _rng.integers(0, 2, N)
EXPOSURE = _rng.choice([180, 300, 360, 600], N)


def wide(names="mjd,mag_A,err_A,mag_B,err_B", t=T, value=MAG, error=ERROR, **more):
    columns = np.asarray(t), value[0], error[0], value[1], error[1]
    return pd.DataFrame(more | dict(zip(names.split(","), columns, strict=True)))


def long(image="image", labels="AB", names="mjd,mag,err", **more):
    time, value, error = names.split(",")
    return pd.concat(
        pd.DataFrame({time: T, image: label, value: MAG[i], error: ERROR[i], **more})
        for i, label in enumerate(labels)
    )


def timed(name, t=T, **more):
    return wide(f"{name},mag_A,err_A,mag_B,err_B", t, **more)


def dated(form, name="date", **more):
    return timed(name, DATES.dt.strftime(form), **more)


def mixed(frame, column, labels, offset=0.4, later=0.01):
    """The true rows under the first label, and fainter ones under the second."""
    other = frame.assign(**{c: frame[c] + offset for c in frame if c in ("mag", "mag_A", "mag_B")})
    other = other.assign(mjd=other.mjd + later)
    return pd.concat([frame.assign(**{column: labels[0]}), other.assign(**{column: labels[1]})])


def stored(frame, form, **units):
    file = io.StringIO() if form.startswith("ascii") else io.BytesIO()
    Table(Table.from_pandas(frame), units=units).write(file, format=form)
    return file.getvalue()


def text(frame, **options):
    return frame.to_csv(index=False, **options)


def singles(*columns, **more):
    """One table for each image, from names and arrays of one row an image."""
    names = columns[0].split(",")
    return [
        pd.DataFrame(dict(zip(names, [T, *(c[i] for c in columns[1:])], strict=True)) | more)
        for i in (0, 1)
    ]


def read(folder, data, options):
    paths = []
    for name, item in zip("AB", data if isinstance(data, list) else [data], strict=False):
        item = text(item) if isinstance(item, pd.DataFrame) else item
        (folder / name).write_bytes(item if isinstance(item, bytes) else item.encode())
        paths.append(folder / name)
    return read_light_curves(paths if len(paths) > 1 else paths[0], **options)


NOISE = _rng.normal(size=N).round(3)
BARE = "t,A,A_err,B,B_err"
FLUXES = wide("mjd,flux_A,err_A,flux_B,err_B", T, FLUX, FLUX_ERROR)
FORMATS = "fits", "votable", "ascii.ecsv", "ascii.ipac"
# Each case is the data, and then perhaps the options, the images' names, and the times' precision.
READ = {
    **{
        names: (wide(names),)
        for names in [
            "MJD-OBS,A_MAG,A_MAGERR,B_MAG,B_MAGERR",
            "BJD_TDB,magA,sigA,magB,sigB",
            "mjd_mid,mag_a,mag_a_err,mag_b,mag_b_err",
            "mjd,imageA,imageA_err,imageB,imageB_err",
            "mjd,A,dA,B,dB",
            "mjd,A,eA,B,eB",
            "mjd,A,sigma_A,B,sigma_B",
            "mjd,magA,emagA,magB,emagB",
            "mjd,Image A (mag),Image A error (mag),Image B (mag),Image B error (mag)",
            "mjd,mag(A),err(A),mag(B),err(B)",
            "mjd,mag_A,mag_A_unc,mag_B,mag_B_unc",
        ]
    },
    **{
        names: (wide(names), {"names": images.split()})
        for names, images in {
            "mjd,magnorth,emagnorth,magsouth,emagsouth": "north south",
            "mjd,mag_north,magerr_north,mag_south,magerr_south": "north south",
            "mjd,north,north_err,south,south_err": "north south",
            "mjd,mag_ref,magerr_ref,mag_B,magerr_B": "ref B",
            "mjd,mag_A,magerr_A,mag_arc,magerr_arc": "A arc",
            "mjd,mag_red,err_red,mag_blue,err_blue": "red blue",
            "mjd,mag_bright,err_bright,mag_faint,err_faint": "bright faint",
            "mjd,mag_img1,err_img1,mag_img2,err_img2": "1 2",
            "mjd,mag_qsoA,err_qsoA,mag_qsoB,err_qsoB": "A B",
            "mjd,mag_N,err_N,mag_S,err_S": "N S",
            "mjd,magN,errN,magS,errS": "N S",
            "MJD,MA1,EA1,MA2,EA2": "A1 A2",
            "mjd,mag_A+B,err_A+B,mag_C,err_C": "AB C",
        }.items()
    },
    **{f"image as {c}": (long(c),) for c in ["Image ID", "img_name", "src"]},
    "images called ref and B": (long(labels=["ref", "x"]), {"names": ["ref", "x"]}),
    "numbered images": (long(labels=[1, 2]), {"names": "12"}),
    "an option names the images": (long("which"), {"columns": {"image": "which"}}),
    **{
        f"band from {c}": (mixed(wide(), c, labels), {"band": str(labels[0])})
        for c, labels in {
            "FILTER": ["SDSS-r", "SDSS-g"],
            "filterID": [3, 4],
            "pb": "rg",
            "phot_band": ["Rc", "V"],
            "filter1": ["F814W", "F555W"],
            "Filter Name": ["R_SPECIAL", "v_HIGH"],
        }.items()
    },
    **{
        f"lens from {c}": (mixed(long(), c, ["J0924", "J1131"], 1.0), {"lens": "J0924"})
        for c in ["lens_name", "System", "target", "object"]
    },
    "an option names the band": (
        mixed(wide(), "setup", [7, 9]),
        {"columns": {"band": "setup"}, "band": "7"},
    ),
    **{
        f"extra {name}": (wide(**{name: cells}),)
        for name, cells in {
            "chi2": NOISE,
            "nexp": SOME + 4,
            "weather": np.where(SOME, "clear", "thin cloud"),
            "filename": [f"r{i}.fits" for i in ROW],
            "image": [f"r{i}.fits" for i in ROW],
            "id": ROW,
            "year": DATES.dt.year,
            "night": ROW + 1,
            "season": ROW // 50,
            "telescope": np.where(SOME, "Euler", "SMARTS"),
            "exposure time (s)": EXPOSURE,
            "t_exp": EXPOSURE,
            "time_err": 0.001,
            "quality": np.where(SOME, "g", "b"),
            "photometric": np.where(SOME, "Y", "N"),
            "calibrated": "Y",
            "sky_sigma": NOISE,
            "mag5sig": 21 + NOISE,
            "maglim": 21 + NOISE,
            "rms": NOISE,
            "e1": NOISE,
            "comment": np.where(SOME, "", "moon, 30 deg"),
        }.items()
    },
    "a comparison star": (wide(mag_comp=15 + NOISE / 100, err_comp=0.01),),
    "a reference star": (wide(mag_ref=15 + NOISE / 100, err_ref=0.01),),
    "a total": (wide(mag=17 + NOISE / 9, magerr=0.01),),
    "raw photometry": (wide(mag_A_raw=MAG[0] + NOISE, err_A_raw=0.1),),
    "--images settles a free name": (wide(mag_arc=MAG[0], err_arc=0.1), {"images": ["A", "B"]}),
    "magnitudes that lack the errors of the fluxes": (FLUXES.assign(mag_A=MAG[0], mag_B=MAG[1]),),
    "a zero point beside the time": (timed("time", mjd_ref=58000),),
    "a lens galaxy": (wide(mag_G=19 + NOISE / 100),),
    "long with a zero point": (long(zp=25 + NOISE, zp_err=0.01, magzp=25.0),),
    "long with apertures": (long(mag_aper=17 + NOISE, err_aper=0.01),),
    **{
        f"{form} with units": (
            stored(
                wide(BARE, T * 24, MAG, ERROR * 1000),
                form,
                t="h",
                **dict.fromkeys("AB", "mag") | dict.fromkeys(["A_err", "B_err"], "mmag"),
            ),
        )
        for form in FORMATS
    },
    **{
        f"{form} with fluxes": (
            stored(
                wide(BARE, T, FLUX / 1000, FLUX_ERROR),
                form,
                **dict.fromkeys("AB", "mJy") | dict.fromkeys(["A_err", "B_err"], "uJy"),
            ),
        )
        for form in FORMATS
    },
    "mmag in names": (wide("mjd,mag_A,err_A_mmag,mag_B,err_B_mmag", error=ERROR * 1000),),
    "mmag in brackets": (wide("mjd,mag_A,err_A [mmag],mag_B,err_B [mmag]", error=ERROR * 1000),),
    "mmag in a remark": ("# errors in mmag\n" + text(wide(error=ERROR * 1000)),),
    "janskys in names": (wide("mjd,A_mJy,A_err_uJy,B_mJy,B_err_uJy", T, FLUX / 1000, FLUX_ERROR),),
    "per cent": (wide("mjd,flux_A,err_A (%),flux_B,err_B (%)", T, FLUX, PERCENT),),
    "per cent in a remark": (
        "# errors in percent\n" + text(FLUXES.assign(err_A=PERCENT[0], err_B=PERCENT[1])),
    ),
    "seconds": (timed("time_s", T * 86400),),
    "hours": (timed("Time [hours]", T * 24),),
    "HJD-2450000": (timed("HJD-2450000", T - 49999.5),),
    "JD - 2400000.5": (timed("JD - 2400000.5"),),
    "Julian Date": (timed("Julian Date", T + 2400000.5),),
    "MJD in float32": (stored(timed("mjd", T.astype("f4")), "fits"), {"days": 0.01}),
    **{
        f"dates {form}": (dated(form), {"days": 1})
        for form in [
            *("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y.%m.%d", "%d-%b-%Y", "%d %B %Y"),
            *("%b %d, %Y", "%Y %b %d", "%Y%m%d", "%d-%b-%y"),
        ]
    },
    **{
        f"dates {form}": (dated(form, "DATE-OBS"),)
        for form in ["%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M", "%Y%m%dT%H%M%S", "%Y%m%d%H%M%S"]
    },
    "a date and a clock": (dated("%Y-%m-%d", UT=DATES.dt.strftime("%H:%M:%S")),),
    "a date with a fraction": (timed("date", DATES.dt.strftime("%Y%m%d").astype(int) + T % 1),),
    "a date and an MJD": (wide(date=DATES.dt.strftime("%d/%m/%y")),),
    "year, month and day": (
        timed("day", DATES.dt.day + T % 1, year=DATES.dt.year, month=DATES.dt.month),
    ),
    **{f"years as {c}": (timed(c, YEARS), {"days": 1}) for c in ["year", "time", "Date", "epoch"]},
    "a format for dates": (dated("%y%m%d"), {"units": {"time": "%y%m%d"}, "days": 1}),
    **{
        f"{name} beside a date": (dated("%Y-%m-%d", **{name: cells}), {"days": 1})
        for name, cells in {
            "t_int": EXPOSURE,
            "itime": EXPOSURE,
            "time": EXPOSURE,
            "night": ROW + 1,
            "obs": ROW,
            "day": ROW + 1,
        }.items()
    },
    "a counter beside the time": (timed("time", epoch=ROW + 1),),
    "an integration beside the time": (timed("time", int_time=EXPOSURE),),
    "options overrule names": (
        wide("x,err_A,mag_A,err_B,mag_B", mjd=ROW),
        {"columns": {"time": "x", "value": ["err_A", "err_B"], "error": ["mag_A", "mag_B"]}},
    ),
    "an option overrules the kind": (wide("mjd,flux_A,err_A,flux_B,err_B"), {"flux": False}),
    "an option overrules a unit": (timed("time (yr)"), {"units": {"time": "d"}}),
    "an option names a value that looks extra": (
        wide("mjd,mag_host,err_host,mag_star,err_star"),
        {
            "columns": {"value": ["mag_host", "mag_star"], "error": [3, 5]},
            "names": ["host", "star"],
        },
    ),
    "an option names errors with a further word": (
        wide("mjd,mag_A,err_A_stat,mag_B,err_B_stat"),
        {"columns": {"error": ["err_A_stat", "err_B_stat"]}},
    ),
    "numbered columns": (
        text(wide(n=ROW, seeing=NOISE), header=False, sep=" "),
        {"columns": {"time": 3, "value": [4, 6], "error": [5, 7]}},
    ),
    "IRSA": (
        singles("mjd,mag,magerr", MAG, ERROR, oid=7, hjd=T + 2400000.5, filtercode="zr", magzp=26),
    ),
    "Rubin": (
        singles(
            "midpointMjdTai,scienceFlux,scienceFluxErr,psfFlux,psfFluxErr",
            *(FLUX, FLUX_ERROR, FLUX - 200, FLUX_ERROR),
            band="i",
        ),
    ),
    "ASAS-SN": (
        singles(
            "HJD,mag,mag_err,flux(mJy),flux_err",
            *(MAG, ERROR, FLUX, FLUX_ERROR),
            **{"UT Date": "2017-09-03.25", "Camera": "bd", "Limit": 19, "Filter": "V"},
        ),
    ),
    "Catalina": (singles("MJD,Mag,Magerr", MAG, ERROR, MasterID=11, RA=1.0, Blend=0),),
    "Pan-STARRS": (singles("obsTime,psfFlux,psfFluxErr", FLUX, FLUX_ERROR, filterID=2),),
    "SExtractor": (singles("MJD,MAG_AUTO,MAGERR_AUTO", MAG, ERROR, FLAGS=0),),
    "WISE": (singles("mjd,w1mpro,w1sigmpro", MAG, ERROR), {"columns": {"value": 2, "error": 3}}),
}

REFUSED = {
    **{
        f"bands as {c}": (mixed(wide(), c, labels), cure)
        for c, labels, cure in [
            ("Filter", ["Bessell R", "Bessell V"], "--band"),
            ("fid", [1, 2], "--band"),
            ("colour", "gr", "--band"),
            ("wavelength", [4770.0, 6231.0], "band=wavelength"),
            ("channel", [1, 2], "band=channel"),
            ("flag", [0, 1], "band=flag"),
            ("exptime", [30, 300], "band=exptime"),
            ("inst_filter", ["ECAM_R", "ECAM_V"], "--band"),
            ("camera_band", [1, 2], "--band"),
            ("instrument", ["ECAM_R", "ECAM_V"], "band=instrument"),
            ("f", [1, 2], "band=f"),
            ("source", [1, 2], "source"),
        ]
    },
    "a small offset": (mixed(wide(), "setup", "xy", 0.06), "band=setup"),
    "bands on alternate nights": (mixed(wide(), "setup", "xy", later=2), "band=setup"),
    "bands in turn": (mixed(wide(), "setup", "xy", 1.5, later=1100), "band=setup"),
    "lenses as field": (mixed(long(), "field", ["J1", "J2"], 1.0), "column field"),
    "lenses as name": (mixed(long(), "name", ["J1", "J2"], 1.0), "--lens"),
    "images as which": (long("which"), "column which"),
    "images as star": (long("star"), "column star"),
    "images with no label": (long().drop(columns="image"), "image=NAME"),
    "bands as values": (wide("mjd,g,g_err,r,r_err"), "--band"),
    "a free name beside A and B": (wide(mag_north=19 + NOISE / 9, err_north=0.01), "mag_north"),
    "free names beside a total": (
        wide("mjd,mag_north,err_north,mag_south,err_south", mag=17 + NOISE / 9, magerr=0.01),
        "mag_north",
    ),
    "part of a third image": (wide(mag_C_east=MAG[0], err_C_east=0.01), "mag_C_east"),
    "a free name beside none": (wide("mjd,mag,err,mag_south,err_south"), "mag_south"),
    "a free name with no errors": (wide("t,mag_up,err_up,mag_arc,err_arc", mag_low=MAG[0]), "low"),
    "an image with no errors": (wide(mag_C=19 + NOISE / 9), "mag_C"),
    "float32 in text": (timed("jd", (T + 2400000.5).astype("f4")), "float32"),
    "float32 widened": (timed("jd", (T + 2400000.5).astype("f4").astype(float)), "float32"),
    "float32 in FITS": (stored(timed("jd", (T + 2400000.5).astype("f4")), "fits"), "float32"),
    "dates in float32": (
        stored(timed("date", DATES.dt.strftime("%Y%m%d").astype("f4")), "fits"),
        "float32",
    ),
    "six digits": (dated("%y%m%d"), "--unit time"),
    "day of the year": (dated("%Y%j"), "--unit time"),
    "day first, packed": (dated("%d%m%Y"), "--unit time"),
    "two-digit years": (dated("%d/%m/%y"), "--unit time"),
    "years from zero": (timed("time", YEARS - 2017), "--unit time"),
    "months": (timed("time (months)", T / 30), "unit of time"),
    "unix seconds": (timed("timestamp", (T - 40587) * 86400), "--unit time"),
    "only a counter": (timed("epoch", ROW + 1), "--column time"),
    "only a counter called t": (timed("night", ROW), "--column time"),
    "only an exposure": (timed("exptime", EXPOSURE), "--column time"),
    "an exposure called time": (timed("time", EXPOSURE + NOISE, obs=T), "--column time"),
    "two times": (timed("time", days=T / 2.7), "--column time"),
    "errors in mmag": (wide(error=ERROR * 1000), "--unit error"),
    "errors in another kind": (
        wide("mjd,mag_A,err_A (mJy),mag_B,err_B (mJy)"),
        "--unit error",
    ),
    "two errors": (wide("mjd,mag_A,err_A_lo,mag_B,err_B_lo", err_A_hi=0.1, err_B_hi=0.1), "error="),
    "relative errors": (singles("mjd,flux,frac_err", FLUX, PERCENT / 100), "--column error"),
    "errors of two sigma": (wide("mjd,mag_A,err_A_2sigma,mag_B,err_B_2sigma"), "--column error"),
    "logarithms": (singles("mjd,logflux,logflux_err", np.log10(FLUX), ERROR), "unknown columns"),
    "vague values": (wide(BARE, T, FLUX, FLUX_ERROR), "--flux"),
    "files in different bands": (
        [one.assign(band=b) for one, b in zip(singles("t,mag,err", MAG, ERROR), "gr", strict=True)],
        "--band",
    ),
}


@pytest.mark.parametrize("case", READ)
def test_the_true_curves_are_read(tmp_path, case):
    data, options = (*READ[case], {})[:2]
    options = dict(options)
    names, days = options.pop("names", "AB"), options.pop("days", 1e-3)
    curves = read(tmp_path, data, options)
    assert [curve.name.upper() for curve in curves] == [name.upper() for name in names]
    for curve, magnitude, error in zip(curves, MAG, ERROR, strict=True):
        np.testing.assert_allclose(curve.t, T, rtol=0, atol=days)
        zero = np.mean(curve.magnitude - magnitude) if curve.from_flux else 0
        np.testing.assert_allclose(curve.magnitude - zero, magnitude, atol=1e-6)
        np.testing.assert_allclose(curve.error, error, rtol=1e-6)


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_ambiguous_is_refused_with_its_cure(tmp_path, case):
    data, cure = REFUSED[case]
    with pytest.raises(ValueError, match=cure):
        read(tmp_path, data, {})
