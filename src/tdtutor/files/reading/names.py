"""What a column's name says. `WORDS` and `SURVEYS` hold every name that is known."""

import re
from typing import NamedTuple

WORDS = {
    "julian": "mjd jd hjd bjd mhjd hmjd mbjd bmjd rjd julian obsmjd obsjd mjdobs midpointtai",
    "time": "time times t day days date datetime timestamp dateobs obsdate obstime tobs ut utc",
    "year": "year years yr decyear jyear",
    "counter": "epoch epochs night",
    "magnitude": "magnitude magnitudes mag mags",
    "flux": "flux fluxes counts count",
    "value": "lc value values brightness",
    "error": "uncertainty errors error errs err sigma sig unc stdev std",
    "image": "image img component curve",
    "band": "band filter filt passband bandpass filtercode fid flt waveband",
    "telescope": "telescope tel instrument inst observatory observer camera facility site survey",
    "lens": "lens system quasar qso",
    # Images, unless the table tells images apart in another way. Then they are lenses.
    "object": "object obj objectid objid oid diaobjectid target starname name id",
    # Images, if nothing else is.
    "tag": "label source src sourceid",
    # Anything with such a word in its name is about something other than the lensed images.
    "extra": "zp zeropoint zero sky bkg background limit limiting lim seeing fwhm airmass exp "
    "exposure exptime integration star comparison check host galaxy ra dec moon flag flags "
    "quality season campaign run month week semester cycle log ln",
    # These say nothing beside another word.
    "filler": "obs observation observed mid midpoint tai tdb psf decimal calendar modified "
    "heliocentric barycentric code no number lensed of in",
}
"""The words that give a column its role, in any letter case. What is left names the image."""

NEIGHBOURS = r"ref|reference|comp|lens|gal|sum|tot|total|[i-z]"
"""Beside images A and B, a name with such a word is a star's, the lens's or a sum's."""

SURVEYS = (
    # value, error, unit. Of several pairs in one table, the first is taken.
    ("scienceFlux", "scienceFluxErr", "nJy"),  # Rubin, where psfFlux is then a difference
    ("totFlux", "totFluxErr", "nJy"),  # Rubin's previews
    ("psfFlux", "psfFluxErr", "nJy"),  # Rubin
    ("magpsf_corr", "sigmapsf_corr_ext", "mag"),  # ZTF through ALeRCE
    ("magpsf_corr", "sigmapsf_corr", "mag"),
    ("dc_mag", "dc_sigmag", "mag"),  # ZTF through Lasair
    ("mag_tot", "magunc_tot", "mag"),  # ZTF's forced photometry, calibrated
    ("mag", "magerr", "mag"),  # ZTF through IRSA
    ("magpsf", "sigmapsf", "mag"),  # ZTF's alerts
    ("m", "dm", "mag"),  # ATLAS
    ("mag", "dmag", "mag"),
    ("uJy", "duJy", "uJy"),
    ("mag", "merr", "mag"),  # AAVSO's reports
    ("Magnitude", "Uncertainty", "mag"),  # AAVSO's downloads
    ("mag", "mag_fisher", "mag"),  # COSMOGRAIL's database
    ("psfDiffFlux", "psfDiffFluxErr", "nJy"),  # Rubin's differences
    ("forcediffimflux", "forcediffimfluxunc", "count"),  # ZTF's forced photometry
)
"""Whole names, for archives whose tables hold several kinds of photometry of one source."""

BANDS = "u g r i z y U B V R I J H K Ks Y Z G c o w zg zr zi gp rp ip TG CV CR Rc Ic BP RP W1 W2"
SAME_BAND = {"1": "g", "2": "r", "3": "i", "zg": "g", "zr": "r", "zi": "i"}
"""ZTF's three ways to write a band: also as ``ZTF_g``."""

TIMES = ("julian", "year", "time", "counter")
VALUES = ("magnitude", "flux", "value")
LABELS = ("image", "band", "telescope", "lens", "object", "tag")
BRACKETS = r"\s*[\[(]([^\])]*)[\])]"
GLUED = r"(?i)(image|img|magnitude|mag|flux|error|err|sigma|sig|uncertainty|unc|psf)"
UNIT_SUFFIX = (
    r"(?i)[\W_](mmag|[mnuµμ]?jy|adu|%|percent|pct|secs?|seconds|minutes|hrs?|hours|yrs|years)$"
)
_ROLE = {word: role for role, words in WORDS.items() for word in words.split()}


class Meaning(NamedTuple):
    """A name taken apart: ``magerr_A (mmag)`` is an error, a magnitude, of ``A``, in ``mmag``."""

    role: str  # time, value, error, one of LABELS, extra, or empty if unknown
    kind: str = ""  # one of TIMES or VALUES
    owner: tuple[str, ...] = ()  # the words left over: an image, and perhaps a band
    unit: str = ""


def meaning(name: str) -> Meaning:
    """Read names such as ``mjd``, ``mag_A``, ``e_mA``, ``B flux error (mJy)`` and ``filter_id``."""
    name, unit = _split_unit(name)
    words = _spelt_out(_words(name))
    # "t" is the time only in front, since it may name an image too.
    roles = [_ROLE.get(w.lower()) if len(w) > 1 or i == 0 else None for i, w in enumerate(words)]
    time, kind, label = (next((r for r in g if r in roles), "") for g in (TIMES, VALUES, LABELS))

    def having(*wanted: str | None) -> tuple[str, ...]:
        return tuple(word for word, role in zip(words, roles, strict=True) if role in wanted)

    owner = having(None, "extra")
    if "extra" in roles and time != "julian":
        return Meaning("extra", kind, owner, unit)
    if kind or "error" in roles:
        owner = owner or having(*TIMES, "lens", "tag", "object")  # mjd_err is not just an error
        return Meaning("error" if "error" in roles else "value", kind, owner, unit)
    if time and not unit and owner[-1:] in [("s",), ("min",), ("h",)]:
        return Meaning("time", time, owner[:-1], owner[-1])
    if time:
        return Meaning("time", time, owner, unit)
    if label == "telescope" or (label and not owner):
        return Meaning(label)
    return Meaning("", "", owner, unit)


def _split_unit(name: str) -> tuple[str, str]:
    """A unit stands in brackets, or ends the name. But ``mag(A)`` and ``mag(r)`` have none."""
    unit, bare = " ".join(re.findall(BRACKETS, name)).strip(), re.sub(BRACKETS, " ", name)
    if re.fullmatch(r"[A-H]\d?|\d", unit) or (is_band(unit) and unit != "y"):
        return f"{bare} {unit}", ""
    if not unit and (suffix := re.search(UNIT_SUFFIX, name)):
        return name[: suffix.start()], suffix[1]
    return bare, unit


def _words(name: str) -> list[str]:
    """Part a name at punctuation, as in ``magA`` at a capital, and as in ``MAGERRA`` at a word."""
    words = re.findall(r"(?:[^\W_]|')+", re.sub(r"(?<=[a-z])S\b", " S", name))  # magS is no plural
    if "".join(words).lower() in _ROLE and min(map(len, words)) > 1:  # Star Name
        return ["".join(words)]
    if len(words) == 1 and re.fullmatch(r"(?i)[me][a-h\d]\d?", words[0]):  # MA, EA
        return [words[0][0].lower(), words[0][1:]]
    for joint in r"(?<=[a-z])(?=[A-Z\d])", GLUED:
        parted = ([word] if word.lower() in _ROLE else re.split(joint, word) for word in words)
        words = [part for parts in parted for part in parts if part]
    return words


def _spelt_out(words: list[str]) -> list[str]:
    """Where no word says so, a letter in front may: ``m_A``, ``dy``, ``eA`` and ``E_MAG``."""
    roles, text = {_ROLE.get(word.lower()) for word in words}, " ".join(words)
    if roles.isdisjoint(VALUES):
        for letter, word in ("m", "mag"), ("f", "flux"), ("y", "value"):
            text = re.sub(rf"^([ed]?) ?{letter}\b", rf"\1 {word}", text)
            text = re.sub(rf"^{letter.upper()}(?= [A-H\d]\w?\b)", word, text)  # not F_err
    if "error" not in roles:
        text = re.sub(r"\b[ed] |^e$", "err ", text, count=1)
        text = re.sub(r"^E (?=MAG|FLUX)|^D (?=(MAG|FLUX) )", "err ", text)  # D_MAG is image D
    return text.split()


def is_header(names: list[str]) -> bool:
    """Whether a line of text names a time and an error."""
    roles, lower = {meaning(name).role for name in names}, {name.lower() for name in names}
    survey = any({value.lower(), error.lower()} <= lower for value, error, _ in SURVEYS)
    return len(names) >= 3 and "time" in roles and ("error" in roles or survey)


def image_and_band(owner: tuple[str, ...]) -> tuple[str, str]:
    """``A`` and ``V`` for ``AV``, ``A_V`` or ``V_A``. A name with no band is all image."""
    parts = owner if len(owner) > 1 else tuple("".join(owner))
    splits = [(parts[:-1], parts[-1]), (parts[1:], parts[0])] if parts else []
    for image, band in sorted(splits, key=lambda split: not are_bands({split[1]})):
        lettered = re.fullmatch(r"([A-H]\d?){1,3}|[a-h]\d?|\d", "".join(image))
        if lettered and is_band(band) and not band.isdigit():
            return "".join(image), band
    return "".join(owner), ""


def is_band(label: str) -> bool:
    """Whether this is one of `BANDS`, in any of ZTF's spellings, or a filter such as F814W."""
    return band_key(label) in BANDS.split() or bool(re.fullmatch(r"F\d{3}[WMN]", label))


def are_bands(labels: set[str]) -> bool:
    """Whether these are the names of bands, and not all of them could name images."""
    like_images = all(re.fullmatch(r"[A-H]|\d", label) for label in labels)
    return all(map(is_band, labels)) and not like_images


def band_key(band: str) -> str:
    """One spelling for each band."""
    return SAME_BAND.get(band, re.sub(r"(?i)^ztf[_-]?", "", band))
