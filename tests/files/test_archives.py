"""Tables as archives and observers write them: each reads rightly, or says what it needs."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from astropy.time import Time
from hypothesis import given
from hypothesis import strategies as st

from tdtutor.files.light_curves import read, read_light_curves
from tdtutor.files.reading.options import Options
from tdtutor.measure.simulate import simulate

A, B = simulate(0, [-50.0], seasons=2, noise=0.01)
T, N = A.t, len(A.t)
WIDE = pd.DataFrame(
    {"mjd": T, "mag_A": A.magnitude, "err_A": A.error, "mag_B": B.magnitude, "err_B": B.error}
)
LONG = pd.concat(
    [pd.DataFrame({"mjd": T, "image": c.name, "mag": c.magnitude, "err": c.error}) for c in (A, B)],
    ignore_index=True,
)
DATES = pd.Series(Time(T, format="mjd").to_datetime())
EVEN = np.arange(N) % 2 == 0
FLUX = 10 ** (-0.4 * A.magnitude)
FLUX_ERROR = FLUX * A.error * np.log(10) / 2.5


def timed(**times):
    return pd.concat([pd.DataFrame(times), WIDE.drop(columns="mjd")], axis=1)


def one(header, *columns, sep=","):
    frame = pd.DataFrame(dict(zip(header.split(","), columns, strict=True)), index=range(N))
    return frame.to_csv(index=False, sep=sep)


@pytest.fixture
def curves(tmp_path):
    def read_as_file(table, **options):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "lens.csv").write_text(text, encoding="utf-8")
        return read_light_curves(tmp_path / "lens.csv", **options)

    return read_as_file


def assert_curve(curve, truth=A, rows=slice(None), t=T):
    np.testing.assert_allclose(curve.t, t[rows], rtol=0, atol=1e-4)
    assert np.ptp(curve.magnitude - truth.magnitude[rows]) < 1e-6
    np.testing.assert_allclose(curve.error, truth.error[rows], rtol=1e-5)


def assert_double(found, rows=slice(None), t=T):
    assert [curve.name for curve in found] == ["A", "B"]
    for curve, truth in zip(found, (A, B), strict=True):
        assert_curve(curve, truth, rows, t)


@pytest.mark.parametrize("form", ["votable", "ascii.ipac", "ascii.mrt", "parquet", "fits"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.filterwarnings("ignore")
def test_formats_go_by_content_and_keep_their_units(tmp_path, form, pack):
    table = Table.from_pandas(WIDE.assign(err_B=1000 * B.error))
    table["err_B"].unit = "mmag"
    table.write(tmp_path / "table", format=form)
    (tmp_path / "lens.dat").write_bytes(pack((tmp_path / "table").read_bytes()))
    assert_double(read_light_curves(tmp_path / "lens.dat"))
    (tmp_path / "lens.dat").write_bytes(pack((tmp_path / "table").read_bytes())[:500])
    with pytest.raises(ValueError, match=r"not a readable|too few|no rows"):
        read_light_curves(tmp_path / "lens.dat")


def test_parquet_from_pandas(tmp_path):
    LONG.assign(mjd=[*DATES, *DATES]).set_index("mjd").to_parquet(tmp_path / "lens.parquet")
    assert_double(read_light_curves(tmp_path / "lens.parquet"))


M, E, JD = A.magnitude, A.error, T + 2400000.5
GR = np.where(EVEN, "g", "r")
ARCHIVES = {
    "IRSA": one(
        "oid,expid,hjd,mjd,mag,magerr,catflags,filtercode,limitmag,magzp,magzprms,exptime",
        *(700 + EVEN, range(N), JD, T, M + EVEN, E, 0, np.char.add("z", GR), 21, 26, 0.1, 30),
    ),
    "ALeRCE": one(
        "mjd,fid,isdiffpos,magpsf,sigmapsf,magap,sigmagap,magpsf_corr,sigmapsf_corr",
        *(T, 2 - EVEN, np.sign(M - M.mean()), M[::-1], 0.2, 20, 0.3, M + EVEN, E),
    ),
    "ZTF forced": "# Requested input R.A. = 1 degrees\n "
    + one(
        "index,filter,zpdiff,jd,forcediffimflux,forcediffimfluxunc,nearestrefmag,nearestrefmagunc",
        *(range(N), np.char.add("ZTF_", GR), (zero := 26 + np.sin(T)), JD),
        *((FLUX - 10**-7.2) * 10 ** (0.4 * zero), FLUX_ERROR * 10 ** (0.4 * zero), 18, 0.02),
        sep=" ",
    ).replace(" ", ", ", 7),
    "Rubin DiaSource": one(
        "diaObjectId,midpointMjdTai,band,psfFlux,psfFluxErr,scienceFlux,scienceFluxErr",
        *(1, T, GR, FLUX - FLUX.mean(), FLUX_ERROR, FLUX, FLUX_ERROR),
    ),
    "Rubin ForcedSource": one(
        "visit,expMidptMJD,band,psfDiffFlux,psfDiffFluxErr,psfFlux,psfFluxErr,psfFlux_flag",
        *(range(N), T, GR, FLUX - FLUX.mean(), FLUX_ERROR, FLUX, FLUX_ERROR, False),
    ),
    "ATLAS": one(
        "###MJD,m,dm,uJy,duJy,F,err,chi/N,x,y,mag5sig,Sky,Obs",
        *(T, M + EVEN, E, 1, 1, np.where(EVEN, "c", "o"), 0, 1.1, 5, T, 19, 19, "01a"),
        sep=" ",
    ),
    "AAVSO report": "#TYPE=EXTENDED\n#DELIM=,\n#DATE=JD\n"
    + one(
        "#NAME,DATE,MAG,MERR,FILT,TRANS,MTYPE,CNAME,CMAG,KNAME,KMAG,AMASS",
        *("Q0957", JD, M + EVEN, E, np.where(EVEN, "B", "V"), "NO", "STD", 1, 12, 2, 13, 1.1),
    ),
    "AAVSO download": one(
        "JD,Magnitude,Uncertainty,HQuncertainty,Band,Observer Code,Comp Star 1,Star Name,Kmag",
        *(JD, np.where(EVEN, "<17.5", M), E, "", np.where(EVEN, "Vis.", "V"), "XY", 1, "Q", 12),
    ),
    "CDS": one("MJD,gmag,e_gmag,rmag,e_rmag", T, M + 1, E, np.where(EVEN, np.nan, M), E),
    "no header": one("a,b,c,d", GR, T, M + EVEN / 3, E, sep=" ").split("\n", 1)[1],
}


@pytest.mark.parametrize("archive", ARCHIVES)
def test_archives_by_band(curves, archive):
    band = {"AT": "o", "AA": "V"}.get(archive[:2], "r")
    [curve] = curves(ARCHIVES[archive], band=band)
    assert_curve(curve, rows=~EVEN)
    with pytest.raises(ValueError, match=r"mixes the bands .*--band"):
        curves(ARCHIVES[archive])


@pytest.mark.parametrize(
    "pattern", ["mag{}{} sigma{}{}", "mag_{}_{} err_{}_{}", "{1}mag{0} e_{1}mag{0}"]
)
def test_bands_in_the_names_of_columns(curves, pattern):
    table = {"MJD": T}
    for band, offset in ("V", np.cos(T)), ("R", 0):
        for c in A, B:
            value, error = (name.format(c.name, band) for name in pattern.split())
            table |= {value: c.magnitude + offset, error: c.error}
    assert_double(curves(pd.DataFrame(table), band="R"))
    with pytest.raises(ValueError, match="bands R, V"):
        curves(pd.DataFrame(table))


def test_files_in_different_bands_are_not_compared():
    a, b = (table.drop(columns="image") for _, table in LONG.groupby("image"))
    with pytest.raises(ValueError, match="bands g, r"):
        read_light_curves([a.assign(band="g"), b.assign(band="r")])
    assert_double(read_light_curves([a.assign(fid=2), b.assign(filtercode="zr")]))
    with pytest.raises(ValueError, match="no column names a band"):
        read_light_curves([a, b], band="r")


DAY = np.floor(T)
TIMES = {
    "packed": (timed(date=DATES.dt.strftime("%Y%m%d")), DAY),
    "packed with a fraction": (timed(date=DATES.dt.strftime("%Y%m%d").astype(int) + T % 1), T),
    "day first": (timed(date=DATES.dt.strftime("%d/%m/%Y")), DAY),
    "month first": (timed(date=DATES.dt.strftime("%m/%d/%Y")), DAY),
    "named month": (timed(date=DATES.dt.strftime("%d %b %Y")), DAY),
    "date and clock": (timed(date=DATES.dt.date, time=DATES.dt.strftime("%H:%M:%S")), T),
    "three columns": (timed(year=DATES.dt.year, month=DATES.dt.month, day=DATES.dt.day), DAY),
    "decimal years": (timed(epoch=Time(T, format="mjd").jyear), T),
    "days that begin like years": (timed(time=1901 + T - T[0]), 1901 + T - T[0]),
    "a counter and dates": (timed(epoch=range(N), date=DATES), T),
    "a counter and days": (timed(time=range(N), day=T), T),
    "exposures and dates": (timed(exp_time=300 + 50 * np.sin(T), date=DATES), T),
    "exposures called time": (timed(time=300 + 50 * np.sin(T), date=DATES.dt.date), DAY),
    "a zero point": (timed(**{"HJD-2450000": JD - 2450000}), T),
    "minutes": (timed(time_min=T * 1440), T),
    "years": (timed(t_yr=(T - T[0]) / 365.25), T - T[0]),
    "hours": (timed(**{"time (h)": T * 24}), T),
}


@pytest.mark.parametrize("form", TIMES)
def test_times(curves, form):
    table, t = TIMES[form]
    assert_double(curves(table), t=t)


MMAG = WIDE.assign(err_A=1000 * A.error, err_B=1000 * B.error)
HEADER, BODY = MMAG.to_csv(index=False).split("\n", 1)
EXTRAS = {
    "calibration": WIDE.assign(zp_mag=25, zp_mag_err=0.1, limiting_mag=21, sky_mag=21),
    "seeing": WIDE.assign(seeing=1 + np.sin(T), seeing_err=0.1, mjd_err=0.01),
    "other stars": WIDE.assign(mag_star1=M - 3, err_star1=E, mag_sum=M - 1, err_sum=E),
    "seasons": WIDE.assign(season=T.mean() < T, year=DATES.dt.year, weekday=DATES.dt.weekday),
    "a star and a galaxy": WIDE.assign(mS=M - 3, e_mS=E, mag_G=20.0),
    "positions": LONG.assign(x=1.0, x_err=0.1, y=2.0, y_err=0.1),
    "parts of the year": WIDE.assign(lunation=T // 30 % 12),
    "harmless labels": LONG.assign(chip=np.arange(2 * N) % 3, id=np.r_[:N, :N], count=4),
    "one object per image": LONG.assign(objectId=LONG.image + "17"),
    "lens_image": LONG.rename(columns={"image": "lens_image"}),
    "files and components": LONG.assign(component=LONG.image, image=LONG.mjd.map("{}.fits".format)),
    "unit in a row": f"{HEADER}\nd,mag,mmag,mag,mmag\n{BODY}",
    "unit in a name": f"mjd mag_A err_A [mmag] mag_B err_B_mmag\n{BODY.replace(',', ' ')}",
    "unit in a remark": f"# Errors are in mmag\n{HEADER}\n{BODY}",
}


@pytest.mark.parametrize("form", EXTRAS)
def test_extra_columns_and_units(curves, form):
    assert_double(curves(EXTRAS[form]))


def test_each_image_may_have_its_own_times(curves):
    table = WIDE.assign(later=T + 1).iloc[:, [0, 1, 2, 5, 3, 4]]
    for header in "mjd,mag,err,mjd,mag,err", "t_a,mag_A,err_A,t_b,mag_B,err_B":
        a, b = curves(table.set_axis(header.split(","), axis=1))
        assert_curve(a)
        assert_curve(b, B, t=T + 1)


def test_an_option_chooses_between_fluxes_and_magnitudes(curves):
    table = one("mjd,mag,magerr,flux,fluxerr", T, M[::-1], E, FLUX, FLUX_ERROR)
    assert_curve(*curves(table, flux=True))
    np.testing.assert_allclose(curves(table)[0].magnitude, M[::-1])


def test_a_small_d_is_an_image_after_a_b_and_c(curves):
    table = {f"{name}_{role}": x for name in "abcd" for role, x in [("mag", M), ("err", E)]}
    assert [curve.name for curve in curves(pd.DataFrame({"mjd": T} | table))] == list("abcd")


def test_doubles_and_quads_share_a_wide_table(curves):
    table = pd.concat([WIDE.assign(lens="Q1"), WIDE.assign(lens="Q2", mag_C=M + 1, err_C=E)])
    assert_double(curves(table, lens="Q1"))
    assert len(curves(table, lens="Q2")) == 3


def test_errors_of_fluxes_in_other_units(curves):
    assert_curve(*curves(one("mjd,flux (mJy),err (uJy)", T, FLUX, 1000 * FLUX_ERROR)))
    assert_curve(*curves(one("mjd,flux,err (%)", T, FLUX, 100 * FLUX_ERROR / FLUX)))


SETTLED = [
    (MMAG, "--unit error=mmag", {"units": {"error": "mmag"}}, T),
    (timed(time=(T - T[0]) / 365.25), "years or days", {"units": {"time": "yr"}}, T - T[0]),
    (timed(date=DATES.dt.strftime("%y%m%d")), "%y%m%d", {"units": {"time": "%y%m%d"}}, DAY),
    (timed(time=T * 86400), "--unit time", {"units": {"time": "s"}}, T),
    (timed(epoch=range(N), when=T), "counts 1, 2, 3", {"columns": {"time": "when"}}, T),
    (timed(exptime=T % 300, when=T), "--column time", {"columns": {"time": 2}}, T),
    (timed(time=T % 300, t=T), "disagree", {"columns": {"time": "t"}}, T),
    (
        WIDE.set_axis(["x", "A", "p", "B", "q"], axis=1),
        "unknown columns",
        {"columns": {"time": "x", "value": ["A", "B"], "error": ["p", "q"]}},
        T,
    ),
    (
        "# when A A_err B B_err x\n" + WIDE.assign(x=1).to_csv(sep=" ", header=False, index=False),
        "no header",
        {"columns": {"time": "when"}},
        T,
    ),
    (WIDE.to_csv(header=False), "no header", {"columns": {"ignore": 1}}, T),
    (
        WIDE.to_csv(header=False),
        "no header",
        {"columns": {"time": 2, "value": [3, 5], "error": [4, 6]}},
        T,
    ),
    (LONG.rename(columns={"image": "which"}), "column which", {"columns": {"image": "which"}}, T),
    (LONG.rename(columns={"image": "band"}), "bands A, B", {"columns": {"image": "band"}}, T),
    (
        LONG.rename(columns={"err": "err_up"}).assign(err_down=1.0),
        "--column error",
        {"columns": {"error": "err_up"}},
        T,
    ),
    (pd.concat([LONG, LONG[:3].assign(image="C")]), "too few", {"images": ["A", "B"]}, T),
    (
        pd.concat([LONG.assign(object="Q1"), LONG.assign(object="Q2", mag=LONG.mag + 1)]),
        "lenses Q1, Q2",
        {"lens": "Q1"},
        T,
    ),
    (pd.concat([WIDE.assign(name="Q1"), WIDE.assign(name="Q2")]), "--lens", {"lens": "q2"}, T),
]


@pytest.mark.parametrize(("table", "cause", "options", "t"), SETTLED, ids=[s[1] for s in SETTLED])
def test_a_refusal_names_its_cause_and_an_option_settles_it(curves, table, cause, options, t):
    with pytest.raises(ValueError, match=cause):
        curves(table)
    assert_double(curves(table, **options), t=t)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (timed(jd=JD.astype("f4")), "float32"),
        (timed(jd=JD.astype("f4").astype(float)), "float32"),
        (timed(date=[f"{1 + i % 12}/{1 + i // 12}/2020" for i in range(N)]), "month first"),
        (timed(time=np.random.default_rng(0).uniform(200, 400, N)), "order of the rows"),
        (LONG.drop(columns="image"), "occur twice"),
        (one("MJD,m,dm", T, np.where(EVEN, M, -M), E), "differences"),
        (one("mjd,magpsf,sigmapsf,isdiffpos", T, M, E, EVEN), "differences"),
        (one("mjd,psfFlux,psfFluxErr", T, FLUX - np.quantile(FLUX, 0.4), FLUX_ERROR), "difference"),
        (WIDE.rename(columns={"mag_A": "mag_A [mJy]"}), "contradicts"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_what_cannot_be_trusted_is_refused(curves, table, cause):
    with pytest.raises(ValueError, match=cause):
        curves(table)


@given(
    name=st.sampled_from(["setup", "flag", "ccd", "exptime", "source", "q"]),
    offset=st.floats(0.1, 2.0),
    share=st.floats(0.2, 0.8),
)
def test_levels_are_never_merged_unless_a_telescope_explains_them(name, offset, share):
    other = np.random.default_rng(0).random(N) < share
    table = WIDE.assign(mag_A=M + offset * other, mag_B=B.magnitude + offset * other)
    table[name] = np.where(other, 30, 60)
    with pytest.raises(ValueError, match=rf"column {name} \(30, 60\) splits"):
        read_light_curves(table)
    assert_double(read_light_curves(table, columns={"band": name}, band="60"), rows=~other)
    assert len(read_light_curves(table, columns={"ignore": name})[0].t) == N
    sites = np.where(other, "Euler", "VST")
    curve = read_light_curves(table.assign(telescope=sites)[::-1])[0]
    assert list(curve.telescope) == list(sites)
    assert list(curve.select(other).telescope) == ["Euler"] * other.sum()


def test_levels_that_follow_each_other_and_curves_of_one_level_are_not_merged():
    late = T.mean() < T
    with pytest.raises(ValueError, match="column setup"):
        read_light_curves(WIDE.assign(mag_A=M + late, setup=late))
    level = LONG.assign(mag=LONG.mag - LONG.groupby("image").mag.transform("mean") + 18)
    with pytest.raises(ValueError, match="column which"):
        read_light_curves(level.rename(columns={"image": "which"}))


def test_a_reading_says_what_it_used():
    table = pd.read_csv(io.StringIO(ARCHIVES["Rubin DiaSource"]))
    used = read(table, Options(band="g")).columns["A"]
    assert used["time"] == {"column": "midpointMjdTai", "unit": "days"}
    assert used["value"] == {"column": "scienceFlux", "unit": "nJy"}
    assert used["band"] == {"column": "band", "label": "g"}
