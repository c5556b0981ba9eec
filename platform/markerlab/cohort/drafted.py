"""A draft as the text of a contract."""

import glob
import os
from collections import Counter
from collections.abc import Iterator

from markerlab.cohort.draft import Draft
from markerlab.cohort.layout import Layout
from markerlab.planfile import flow

MAX_LISTED = 60


def _entries(draft: Draft) -> Iterator[str]:
    reasons = dict.fromkeys(draft.of_site, "restates the site, within which it hardly varies")
    reasons |= {
        name: f"gives the outcome away: {' '.join(how.split())}" for name, how in draft.annotated.items()
    }
    rules = {
        name: flow(rule | {"role": "annotation"} if name in reasons else rule)
        for name, rule in draft.rules.items()
    }
    common, count = next(iter(Counter(rules.values()).most_common(1)), ("", 0))
    grouped = count > MAX_LISTED and "category" not in common and "annotation" not in common
    if listed := [name for name, rule in rules.items() if not grouped or rule != common]:
        yield "columns:  # `role: annotation` keeps a column from the models"
    for name in listed:
        reason = f"  # {reasons[name]}" if name in reasons else ""
        yield f"  {flow(name)}: {rules[name]}{reason}"
    if grouped:
        prefix = os.path.commonprefix([name for name, rule in rules.items() if rule == common])  # noqa: RUF071
        pattern = glob.escape(prefix.rstrip("0123456789")) + "*"
        yield "groups:"
        yield f"  markers: {{match: {flow([pattern])}, {common[1:]}  # {count:,} columns"
    if draft.ignored:
        yield "ignore:"
        yield from (f"  - {flow(name)}  # {reason}" for name, reason in draft.ignored.items())


def contract_text(name: str, layout: Layout, draft: Draft) -> str:
    roles, arranged = draft.roles, layout.model_dump(mode="json", exclude_defaults=True)
    lines = [
        "# What each site must send. Drafted from the files: add units, ranges (min, max) and missing codes.",
        f"name: {flow(name)}",
        "version: 1",
        *([f"layout: {flow(arranged)}"] if arranged else []),
        f"subject: {flow(draft.subject)}  # rows that share it are one person's replicates"
        if draft.subject
        else "# subject: COLUMN  # without it, each row is a subject",
        f"site: {flow(roles.site)}" if roles.site else "# site: COLUMN  # without it, each file is a site",
        f"outcome: {flow({'column': roles.outcome, 'levels': list(draft.levels)})}",
        f"missing: {flow(draft.missing)}",
    ]
    if draft.not_subjects:
        known = {"column": roles.outcome}
        rule = {
            "reason": "quality control sample",
            **known,
            "none_of": draft.not_subjects,
            "when": known.copy(),
        }
        lines += ["include:", f"  - {flow(rule)}"]
    return "\n".join([*lines, *_entries(draft)]) + "\n"
