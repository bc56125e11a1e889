"""The layouts that a release exports to. A new one is one module and one line here."""

from evenhand.release.layouts.mage import MAGE
from evenhand.release.layouts.plain import CSV, JSONL
from evenhand.release.layouts.raid import RAID
from evenhand.release.layouts.semeval import SEMEVAL

LAYOUTS = {"raid": RAID, "semeval": SEMEVAL, "mage": MAGE, "jsonl": JSONL, "csv": CSV}
