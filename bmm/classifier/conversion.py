"""Brings a classifier in an older model file into today's form."""

from typing import Any

import numpy as np

from bmm.model_files import pack_json
from bmm.topics.estimator import Arrays


def from_format_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Its topics had no names or periods, and each mix was a sharpness × (three weighted scores − a threshold)."""
    converted = {**arrays, "topics/names": np.empty(0, int), "topics/periods": np.empty(0)}
    converted["events"] = pack_json({"definitions": {}, "findings": {}, "labels": {}})
    if "blend" in arrays:
        mixes = {}
        for kind, (sharpness, threshold, *weights) in zip(
            ("text", "both", "picture"), arrays["blend"].tolist(), strict=True
        ):
            named = zip(("intercept", "direct", "topics", "pictures"), (-threshold, *weights), strict=True)
            mixes[kind] = {name: sharpness * weight for name, weight in named}
        converted["blend"] = pack_json(mixes)
    return header | {"terms": ["direct", "pictures", "topics"]}, converted
