"""What a column's name says. `WORDS` and `SURVEYS` hold every name that is known."""

import re
from typing import NamedTuple

from tdtutor.files import units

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
    "tag": "label source",
    # Anything with such a word in its name is about something other than the lensed images.
    "extra": "zp zeropoint zero sky bkg background limit limiting lim seeing fwhm airmass exp "
    "exposure exptime integration ref reference star comparison check host galaxy "
    "ra dec moon flag flags quality season campaign run month week semester cycle",
    # These say nothing beside another word.
    "filler": "obs observation observed mid midpoint tai tdb psf decimal calendar modified "
    "heliocentric barycentric code no number lensed of in",
}
"""The words that give a column its role, in any letter case. What is left names the image."""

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

_ROLE = {word: role for role, words in WORDS.items() for word in words.split()}
_LETTER = {"m": "magnitude", "f": "flux", "y": "value"}
_GLUE = "|".join(word for word, role in _ROLE.items() if role in (*VALUES, "error")) + "|psf"


class Meaning(NamedTuple):
    """A name taken apart: ``magerr_A (mmag)`` is an error, a magnitude, of ``A``, in ``mmag``.

    Attributes:
        role: ``time``, ``value``, ``error``, one of `LABELS`, ``extra``, or empty if unknown.
        kind: One of `TIMES` or `VALUES`, where the name says.
        owner: The words that are left over, which name an image and perhaps a band.
        unit: As it is written.
    """

    role: str
    kind: str = ""
    owner: tuple[str, ...] = ()
    unit: str = ""


def meaning(name: str) -> Meaning:
    """Read names such as ``mjd``, ``mag_A``, ``e_mA``, ``B flux error (mJy)`` and ``filter_id``."""
    unit = " ".join(re.findall(BRACKETS, name)).strip()
    chunks = re.findall(r"(?:[^\W_]|['%])+", re.sub(BRACKETS, " ", name))
    if len(chunks) > 1 and not unit and units.is_suffix(chunks[-1]):
        unit = chunks.pop()
    if "".join(chunks).lower() in _ROLE and min(map(len, chunks)) > 1:  # Star Name
        chunks = ["".join(chunks)]
    words = [word for chunk in chunks for word in _words(chunk, alone=len(chunks) == 1)]
    if re.fullmatch(r"[A-H]\d?|\d", unit) or (is_band(unit) and unit != "y"):  # mag(A), mag(r)
        words, unit = [*words, unit], ""
    # "t" is the time only in front, since it may name an image too.
    roles = [_ROLE.get(w.lower(), "") if len(w) > 1 or not i else "" for i, w in enumerate(words)]
    owner = [word for word, role in zip(words, roles, strict=True) if not role]
    found = set(roles)

    error = "error" in found
    if not error and (letter := _error_letter(words)) in owner:
        error = True
        owner.remove(letter)
    kind = next((role for role in VALUES if role in found), "")
    if not kind and owner and _is_value_letter(owner, words):
        kind = _LETTER[owner.pop(0).lower()]

    if "extra" in found and "julian" not in found:
        return Meaning("extra")
    if error or kind:
        others = [w for w in words if _ROLE.get(w.lower()) in (*TIMES, "lens", "tag", "object")]
        return Meaning("error" if error else "value", kind, tuple(owner or others), unit)
    if time := next((role for role in TIMES if role in found), ""):
        if not unit and owner and owner[-1] in ("s", "min", "h"):
            unit = owner.pop()
        return Meaning("time", time, tuple(owner), unit)
    label = next((role for role in LABELS if role in found), "")
    if label == "object" and "tag" in found:  # source_id
        label = "tag"
    if label == "telescope" or (label and not owner):
        return Meaning(label)
    return Meaning("", "", tuple(owner), unit)


def is_header(names: list[str]) -> bool:
    """Whether a line of text names the columns of light curves."""
    roles = {meaning(name).role for name in names}
    pairs = ({value.lower(), error.lower()} for value, error, _ in SURVEYS)
    known = "error" in roles or any(pair <= set(map(str.lower, names)) for pair in pairs)
    return len(names) >= 3 and "time" in roles and known


def is_image(owner: str) -> bool:
    """Whether this is how people name lensed images: A, b, A1, 2 or AB."""
    return bool(re.fullmatch(r"[a-zA-Z]\d*('|prime)?|\d+|([A-H]\d?)+", owner))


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


def _words(chunk: str, *, alone: bool) -> list[str]:
    """Part words that are written as one: ``magA``, ``MAGERRA``, ``Aerr``, ``dmag``, ``EA``."""
    if chunk.lower() in _ROLE:
        return [chunk]
    if len(parts := re.split(r"(?<=[a-z])(?=[A-Z\d])", chunk)) > 1:
        return [word for part in parts for word in _words(part, alone=False)]
    if match := re.fullmatch(rf"(?i)(.{{0,2}}?)((?:{_GLUE})+)(.{{0,2}})", chunk):
        return list(filter(None, [match[1], *re.findall(rf"(?i){_GLUE}", match[2]), match[3]]))
    if re.fullmatch(r"[ed][mfy]", chunk) or (alone and re.fullmatch(r"(?i)[me][a-h\d]", chunk)):
        return [chunk[0].lower(), chunk[1]]
    return [chunk]


def _error_letter(words: list[str]) -> str:
    """The e or d that makes a name an error's. Capitals are more often the images E and D."""
    if words == ["e"]:
        return "e"
    if words[:2] == ["E", "MAG"] or (len(words) > 2 and words[0] == "E"):
        return "E"
    if len(words) > 2 and words[0] == "D" and words[1] in ("MAG", "FLUX"):
        return "D"
    return next((word for word in words[:-1] if word in ("e", "d")), "")


def _is_value_letter(owner: list[str], words: list[str]) -> bool:
    """Whether the name begins with m, f or y for a value, as ``m_A`` does and ``F_err`` not."""
    if len(owner) > 1:
        return owner[0] in (*_LETTER, "M", "F")
    return owner[0] in _LETTER and _ROLE.get(words[0].lower()) != "error"
