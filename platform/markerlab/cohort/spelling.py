"""What makes two spellings the same name or level."""

import re
import unicodedata
from collections.abc import Sequence
from fnmatch import translate
from functools import lru_cache


@lru_cache(1 << 18)
def name_key(name: str) -> str:
    """Letter case, spacing and the way that accents are stored do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(4096)
def level_key(label: str) -> str:
    """What makes two spellings one level: `Yes` is `yes`, and `1.0` is `1`."""
    label = name_key(label)
    return re.sub(r"[.,]?0*$", "", label) if re.fullmatch(r"-?\d+(\.\d*|,0{1,2})", label) else label


def matching(patterns: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names that equal a pattern or fit its wildcards."""
    if not patterns:
        return []
    exact = set(map(name_key, patterns))
    wild = re.compile("|".join(translate(p) for p in exact if set(p) & set("*?[")) or "(?!)")
    return [name for name in names if (key := name_key(name)) in exact or wild.match(key)]
