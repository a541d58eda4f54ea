"""The same two curves, saved in many ways, must read the same."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import QTable, Table
from astropy.time import Time
from hypothesis import given
from hypothesis import strategies as st

from tdtutor.files.light_curves import read_light_curves
from tdtutor.files.reading import tables

_rng = np.random.default_rng(0)
DATA = np.c_[
    55000.25 + 3 * np.arange(14),
    _rng.uniform([18, 0.01, 19, 0.02], [18.5, 0.02, 19.5, 0.03], (14, 4)),
].round(4)
NAMES = ["mjd", "mag_A", "magerr_A", "mag_B", "magerr_B"]
WIDE = pd.DataFrame(DATA, columns=NAMES)
CSV = WIDE.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)
LONG = pd.concat(
    pd.DataFrame({"mjd": DATA[:, 0], "image": name, "mag": DATA[:, i], "mag_err": DATA[:, i + 1]})
    for name, i in [("A", 1), ("B", 3)]
)


def assert_same(curves, names="AB"):
    assert [curve.name for curve in curves] == list(names)
    for curve, column in zip(curves, (1, 3), strict=True):
        np.testing.assert_allclose(
            np.transpose(curve[1:4]), DATA[:, [0, column, column + 1]], rtol=1e-12
        )


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "lens.txt").write_bytes(text.encode())
        return read_light_curves(tmp_path / "lens.txt", **options)

    return read_text


TEXTS = {
    "csv": CSV,
    "windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "tabs": CSV.replace(",", "\t"),
    "aligned": WIDE.to_string(index=False),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "quoted decimal commas": WIDE.to_csv(index=False, decimal=","),
    "title": 'Lens "one, 2024\n\n' + CSV + ",,,,\n",
    "rdb": (HEADER + "\n====,=====,====,=====,====\n" + BODY).replace(",", "\t"),
    "units row": HEADER + "\nd,mag,mag,mag,mag\n" + BODY,
    "commented header": ("# Seen 3 4 5 times\n## " + HEADER + "\n##------\n" + BODY).replace(
        ",", " "
    ),
    "no header": BODY.replace(",", " "),
    "trailing separator": CSV.replace("\n", ",\n"),
    "index and text columns": WIDE.assign(telescope="Euler 1.2 m").to_csv(),
    "julian dates": WIDE.assign(mjd=WIDE.mjd + 2400000.5).rename(columns={"mjd": "JD"}).to_csv(),
    "calendar dates": WIDE.assign(mjd=Time(WIDE.mjd, format="mjd").isot)
    .rename(columns={"mjd": "date"})
    .to_csv(),
    "missing rows": CSV + "55100,,,n/a,nan\n\n,18,0.1,19,0.1\n",
    "a gap in the first row": HEADER + "\nn/a,,,19,0.1\n" + BODY,
    "blank lines and a quoted ReadMe": "\n" * 60 + "# Byte-by-byte Description\n" + CSV,
    "long": LONG.to_csv(index=False),
    "long with dates": LONG.assign(mjd=Time(LONG.mjd, format="mjd").iso).to_csv(index=False),
    "long and shuffled": LONG.sample(frac=1, random_state=1).to_csv(index=False),
    "long with both kinds": LONG.assign(flux=1.0, flux_err=2.0, band="r").to_csv(index=False),
}


@pytest.mark.parametrize("form", TEXTS)
def test_text_forms(read, form):
    assert_same(read(TEXTS[form]))


@pytest.mark.parametrize(
    "header",
    [
        "MJD,MAG_A,MAGERR_A,MAG_B,MAGERR_B",
        "time,A,A_err,B,B_err",
        "t,mA,eA,mB,eB",
        "HJD,magA,errA,magB,errB",
        "Time (days),Magnitude A,Error A,Magnitude B,Error B",
        "mjd,A_mag,A_mag_err,B_mag,B_mag_err",
        "mjd,mag_A,e_mag_A,mag_B,e_mag_B",
        "MHJD,MAGA,MAGERRA,MAGB,MAGERRB",
        "T,MA,EA,MB,EB",
        "MJD,MAG_A,E_MAG_A,MAG_B,E_MAG_B",
        "mjd,A,Aerr,B,Berr",
        "mjd,m_A,dm_A,m_B,dm_B",
        "mjd,mag_A,dmag_A,mag_B,dmag_B",
        "mjd,mag_A,error,mag_B,error",
    ],
)
def test_column_names(read, header):
    assert_same(read(f"{header}\n{BODY}"))


@pytest.mark.parametrize(
    "names", [["D", "E"], ["F", "M"], ["A1", "A2"], ["1", "2"], ["a", "e"], ["t", "b"]]
)
def test_image_names_are_not_mistaken_for_roles(read, names):
    header = "mjd," + ",".join(f"mag_{name},magerr_{name}" for name in names)
    assert_same(read(f"{header}\n{BODY}"), names)


@given(order=st.permutations(range(5)), separator=st.sampled_from(",;\t |"))
def test_any_column_order_and_separator(tmp_path_factory, order, separator):
    path = tmp_path_factory.getbasetemp() / "shuffled.csv"
    WIDE.iloc[:, list(order)].to_csv(path, sep=separator, index=False)
    assert_same(sorted(read_light_curves(path), key=lambda curve: curve.name))


@given(
    form=st.sampled_from(list(TEXTS)),
    at=st.integers(0, 200),
    junk=st.text('",;\t #-[\n', max_size=3),
)
def test_a_damaged_file_reads_or_gets_a_plain_error(tmp_path_factory, form, at, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(TEXTS[form][:at] + junk + TEXTS[form][at + 2 :], encoding="utf-8")
    try:
        curves = read_light_curves(path)
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert all(np.isfinite(curve[1:4]).all() for curve in curves)


@pytest.mark.parametrize("name", ["lens.ecsv", "lens.fits", "lens.FITS.gz"])
@pytest.mark.parametrize("frame", [WIDE, LONG], ids=["wide", "long"])
def test_astropy_files(tmp_path, name, frame):
    form = "ascii.ecsv" if "ecsv" in name else "fits"
    Table.from_pandas(frame).write(tmp_path / name, format=form)
    assert_same(read_light_curves(tmp_path / name))


def test_data_in_memory(tmp_path):
    a, b = DATA[:, :3], DATA[:, [0, 3, 4]]
    np.savetxt(tmp_path / "A.txt", a)
    np.savetxt(tmp_path / "B.txt", b + np.array([2400000.5, 0, 0]))
    timed = QTable.from_pandas(WIDE)
    timed["mjd"] = Time(WIDE.mjd, format="mjd")
    for data in [
        DATA,
        WIDE,
        WIDE.set_index("mjd"),
        WIDE.to_records(index=False),
        WIDE.to_dict("list"),
        LONG,
        timed,
        [a, b],
        [tuple(a.T), tuple(b.T)],
        {"A": tuple(a.T), "B": (b[:, 0] * 24 * units.hour, b[:, 1] * units.mag, b[:, 2])},
        [tmp_path / "A.txt", str(tmp_path / "B.txt")],
    ]:
        assert_same(read_light_curves(data))


def test_an_image_may_miss_epochs(read):
    masked = Table(DATA, names=NAMES, masked=True)
    masked["mag_B"].mask[:2] = True
    for curves in read_light_curves(masked), read(masked.to_pandas().to_csv(sep="\t", index=False)):
        assert [len(curve.t) for curve in curves] == [14, 12]


def test_fluxes_or_magnitudes(read):
    vague = "time,lc_A,err_A,lc_B,err_B\n" + BODY
    assert read(CSV.replace("mag", "flux"))[0].from_flux
    assert not read(CSV.replace("mag", "flux"), flux=False)[0].from_flux
    assert read("## [lc]=flux in nanomaggies\n" + vague)[0].from_flux
    assert read(vague, flux=True)[0].from_flux
    assert not read(vague)[0].from_flux
    assert not read_light_curves(DATA - [0, 30, 0, 30, 0])[0].from_flux
    assert read(CSV, flux=True)[0].from_flux
    table = Table(DATA, names=["t", "A", "A_err", "B", "B_err"], units={"A": "mJy", "B": "mJy"})
    assert read_light_curves(table)[0].from_flux
    with pytest.raises(ValueError, match="--flux or --magnitudes"):
        read_light_curves(DATA * [1, 0.1, 0.1, 0.1, 0.1])


FIRST = str(DATA[0, 1])
BAD = [
    ("", "no rows"),
    (HEADER, "no rows"),
    ("a,b,c,d,e\n" + BODY, r"unknown columns \(a, b, c, d, e\)"),
    (WIDE.drop(columns="magerr_B").to_csv(), "mag_B needs one column of errors"),
    (WIDE.drop(columns="mag_B").to_csv(), "magerr_B has no column of values"),
    (WIDE.iloc[:, :4].to_csv(index=False, header=False), "4 columns and no header"),
    (CSV.replace(FIRST, "about 18"), "line 2, column mag_A: 'about 18' is not a number"),
    (CSV.replace("55000.25", '"55,000"'), "'55,000' is not a number"),
    (CSV.replace(".", ","), "line 2 has 10 fields"),
    (CSV.replace(FIRST, "").replace(",", " "), "line 2 has 4 fields"),
    (WIDE.assign(magerr_A=-1).to_csv(), "errors must be positive"),
    (WIDE[:5].to_csv(), "too few points"),
    (LONG.assign(band=["g", "r"] * 14).to_csv(), "mixes the bands g, r"),
    (LONG.assign(image=[*"ABCDEFGHIJKLMN"] * 2).to_csv(), "limit is 8"),
    (pd.DataFrame(np.ones((12, 19))).to_csv(index=False, header=False), "limit is 8"),
    ("1 2 3\n" * (tables.MAX_ROWS + 1), "limit is 400000"),
]


@pytest.mark.parametrize(("text", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_bad_files_name_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("name", "cause"), [("a.fits", "FITS"), ("a.xlsx", "CSV"), ("a.dat", "no rows")]
)
def test_other_bytes_are_refused(tmp_path, name, cause):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(3000))
    with pytest.raises(ValueError, match=cause):
        read_light_curves(tmp_path / name)


@pytest.mark.usefixtures("real_data")
def test_published_files_open_as_they_are():
    folder = Path(os.environ["TDTUTOR_DATA"])
    for pattern, names, epochs in [
        ("lenses/HE0435*", "ABCD", 884),
        ("lenses/DESJ0408*", "ABD", 143),
        ("lenses/J1206*", "AB", 382),
        ("lenses/WFI2033*", "ABC", 644),
        ("lenses/q0951*", "AB", 206),
        ("tdc1/rung1/*pair67.txt", "AB", 397),
    ]:
        curves = read_light_curves(next(folder.glob(pattern)))
        assert [curve.name for curve in curves] == list(names)
        assert len(curves[0].t) == epochs
        assert curves[0].from_flux == pattern.startswith("tdc1")
