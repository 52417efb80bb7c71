"""Synthetic keys, made at run time."""

import base64
import io
import json
import string
from random import Random

from jobs.redaction.scrubber import Scrubber

ALNUM = string.ascii_letters + string.digits
URL_SAFE = ALNUM + "-_"
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"

SHAPES = {
    "sk-ant-api03-": (URL_SAFE, 95),
    "sk-ant-admin01-": (ALNUM, 40),
    "sk-proj-": (URL_SAFE, 156),
    "sk-or-v1-": (HEX, 64),
    "sk-": (ALNUM, 48),
    "sk-live-": (HEX, 24),
    "AIza": (URL_SAFE, 35),
    "ya29.": (URL_SAFE, 120),
    "ghp_": (ALNUM, 36),
    "ghs_": (ALNUM, 36),
    "github_pat_": (ALNUM + "_", 82),
    "glpat-": (URL_SAFE, 20),
    "xai-": (ALNUM, 80),
    "gsk_": (ALNUM, 52),
    "hf_": (string.ascii_letters, 34),
    "pplx-": (ALNUM, 48),
    "r8_": (ALNUM, 37),
    "tgp_v1_": (URL_SAFE, 43),
    "fw_": (ALNUM, 24),
    "AQ.Ab8RN6": (URL_SAFE, 44),
    "csk-": (string.ascii_lowercase + string.digits, 48),
    "rpa_": (ALNUM, 46),
    "tvly-": (ALNUM, 32),
    "tvly-dev-": (ALNUM, 32),
    "sk_": (HEX, 48),
    "sk_car_": (ALNUM, 22),
    "jina_": (ALNUM, 60),
    "pcsk_4Fq9x_": (ALNUM, 63),
    "lsv2_pt_": (HEX, 32),
    "ABSK": (ALNUM + "+/", 128),
    "bedrock-api-key-YmVk": (ALNUM + "+/", 400),
    "AKIA": (UPPER, 16),
    "xoxb-1234567890-": (ALNUM, 24),
    "sk_live_": (ALNUM, 99),
    "npm_": (ALNUM, 36),
    "pypi-AgE": (URL_SAFE, 150),
    "dop_v1_": (HEX, 64),
}


def draw(alphabet, length, seed=0):
    return "".join(Random(seed).choices(alphabet, k=length))


def make_key(prefix, seed=0):
    return prefix + draw(*SHAPES[prefix], seed)


def make_jwt(seed=0):
    parts = ({"alg": "HS256", "typ": "JWT"}, {"sub": draw(HEX, 24, seed), "exp": 2_000_000_000})
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in parts)
    return ".".join([*encoded, draw(URL_SAFE, 43, seed)]).replace("=", "")


KEY = make_key("sk-")
VALUE = draw(ALNUM, 14, 1) + "+/" + draw(ALNUM, 12, 2) + "="
SCRUBBER = Scrubber([VALUE])


def release(folder, name, content):
    """Scrub one file, and return its verdict and its released bytes, if any."""
    target = folder / "out" / name
    target.unlink(missing_ok=True)
    verdict = SCRUBBER.scrub_file(name, io.BytesIO(content), target)
    return verdict, target.read_bytes() if target.exists() else None
