"""What a report holds, and the one place where it becomes HTML."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evenhand import __version__
from evenhand.audit.comparisons import MIN_GAP, is_wide
from evenhand.audit.flags import FLAGS
from evenhand.audit.lengths import MIN_PAIRS, Limits
from evenhand.audit.linguistics import SAMPLE
from evenhand.audit.report import charts, wording
from evenhand.audit.report.pairs import Pair
from evenhand.audit.rules import RULES
from evenhand.release.card import RESTRICTED
from evenhand.schemas.evaluation import Evaluation
from evenhand.schemas.findings import Audit, FlagCheck, LengthCheck, PositionCheck, SubsetAudit
from evenhand.schemas.inspection import STRONG, Linguistics
from evenhand.schemas.manifest import Histogram, Manifest

_RARE = 0.005


@dataclass(frozen=True)
class Page:
    title: str
    audit: Audit
    limits: Limits
    histograms: Mapping[str, dict[str, Histogram]]  # by subset
    linguistics: Linguistics | None
    quick: bool  # the linguistics are of a small sample, without spaCy's tokeniser
    pairs: Sequence[Pair]
    excerpts: Mapping[str, str]
    unit: str = "characters"
    manifest: Manifest | None = None  # None for someone's table
    rechecked: bool = False  # the audit was run for this page, and is not the manifest's
    evaluation: Evaluation | None = None
    pooled: Mapping[str, SubsetAudit] = field(default_factory=dict)

    @cached_property
    def compared(self) -> dict[str, SubsetAudit]:
        """The subsets whose classes were compared, which a perturbed one's are not."""
        return {name: each for name, each in {**self.audit.subsets, **self.pooled}.items() if each.length}

    @cached_property
    def empty(self) -> list[str]:
        """Generators that delivered no pair. The gate has no rows to fail there, but the build fails."""
        record = self.manifest.record if self.manifest else None
        return [name for name in record.generators if not record.counts.subsets[name].pairs] if record else []

    @property
    def verdict(self) -> str:
        return "failed" if self.empty else self.audit.verdict

    @property
    def length_axis(self) -> charts.Axis:
        ends = (end for each in self.compared.values() if each.length for end in each.length.interval)
        return charts.axis_around(0.5, ends, 0.1)

    @cached_property
    def flags(self) -> dict[str, dict[str, FlagCheck]]:
        """By subset, those that are common enough to list."""
        listed = {
            name: {flag: one for flag, one in each.flags.items() if max(one.rates.values()) >= _RARE}
            for name, each in self.compared.items()
        }
        return {name: flags for name, flags in listed.items() if flags}

    @property
    def flag_axis(self) -> charts.Axis:
        ends = (end for flags in self.flags.values() for one in flags.values() for end in one.interval)
        return charts.axis_around(0, ends, 0.1)

    @staticmethod
    def widest_flag(subset: SubsetAudit) -> tuple[str, float]:
        return max(((flag, abs(one.gap)) for flag, one in subset.flags.items()), key=lambda each: each[1])

    @property
    def rejections(self) -> dict[str, tuple[list[str], int]]:
        """For each reason, commonest first, the stages that gave it and its count."""
        found: dict[str, tuple[list[str], int]] = {}
        for stage, reasons in self.manifest.record.counts.rejected.items() if self.manifest else ():
            for reason, count in reasons.items():
                stages, total = found.get(reason, ([], 0))
                found[reason] = [*stages, stage], total + count
        return dict(sorted(found.items(), key=lambda item: -item[1][1]))

    @property
    def rules(self) -> dict[str, tuple[int, bool]]:
        """For each rule that was checked, the rows that break it, and whether that blocks."""
        blocking = {finding.check for finding in self.audit.blocking}
        counts = [each.rules for each in self.audit.subsets.values()]
        return {
            rule: (sum(each.get(rule, 0) for each in counts), rule in blocking)
            for rule in RULES
            if any(rule in each for each in counts)
        }


def outcome(
    check: LengthCheck | FlagCheck | PositionCheck, subset: SubsetAudit, enforced: bool = True
) -> tuple[str, str]:
    """A verdict to colour it by, and its words. A small subset is never within limits."""
    if check.blocks:
        return "failed", "blocks"
    if not enforced:
        return "unbalanced", "not enforced"
    if subset.pairs < MIN_PAIRS:
        return "underpowered", "too few to tell"
    if isinstance(check, LengthCheck) and not check.within:
        return "underpowered", "over the limit; does not block"
    if isinstance(check, FlagCheck) and is_wide(check.gap):
        return "underpowered", "could be chance"
    return "passed", "within limits"


def _inlined(name: str) -> tuple[Markup, str]:
    """A file of ours, and the hash by which the page's policy allows it and nothing else."""
    text = files(__package__).joinpath("templates", name).read_text(encoding="utf-8")
    return Markup(text), b64encode(sha256(text.encode()).digest()).decode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        optimized=False,  # a template is compiled for one use
    )
    formats = (
        wording.number,
        wording.counted,
        wording.dollars,
        wording.p_value,
        wording.spaced,
        wording.writer,
    )
    environment.filters.update({each.__name__: each for each in formats})
    environment.globals.update(
        style=_inlined("report.css"),
        script=_inlined("report.js"),
        version=__version__,
        charts=charts,
        outcome=outcome,
        FLAGS=FLAGS,
        MIN_GAP=MIN_GAP,
        MIN_PAIRS=MIN_PAIRS,
        RARE=_RARE,
        REASONS=wording.REASONS,
        RESTRICTED=RESTRICTED,
        RULES=RULES,
        SAMPLE=SAMPLE,
        STRONG=STRONG,
    )
    return environment


def render(page: Page) -> str:
    record = page.manifest.record if page.manifest else None
    template = _environment().get_template("page.html")
    return template.render(page=page, recipe=page.manifest, record=record, evaluation=page.evaluation)
