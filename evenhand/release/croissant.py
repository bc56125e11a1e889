"""A release's croissant.json: metadata in the MLCommons Croissant 1.0 format."""

import json
from typing import Any

import pyarrow as pa

from evenhand.release.card import languages, licences, summary
from evenhand.release.read import Release
from evenhand.schemas.tables import ROWS

_TERMS = (
    "citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key md5 "
    "parentField path recordSet references regex repeated replace samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_TYPES = {
    pa.string(): "sc:Text",
    pa.int32(): "sc:Integer",
    pa.int64(): "sc:Integer",
    pa.float64(): "sc:Float",
}
_PARQUET = "application/x-parquet"


def _record_set(name: str, file: str, columns: list[str]) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{column}",
            "name": column,
            "dataType": _TYPES[ROWS.field(column).type],
            "source": {"fileObject": {"@id": file}, "extract": {"column": column}},
        }
        for column in columns
        if ROWS.field(column).type in _TYPES
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}


def croissant(release: Release) -> str:
    """A record set for each split of each subset, named SUBSET_SPLIT."""
    recipe, record, columns = release.manifest, release.record, release.columns
    files = {name: record.files[name] for name in release.data_files() if record.files[name].rows}
    metadata = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": recipe.name,
        "description": f"{summary(release)} The label is 0 for human text and 1 for AI text.",
        "version": f"{record.version}.0.0",
        "datePublished": record.created,
        "license": licences(release),
        "inLanguage": languages(release),
        "citeAs": f"{recipe.name}, version {record.version}, content digest {record.digest}",
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": name,
                "name": name,
                "contentUrl": name,
                "contentSize": f"{entry.bytes} B",
                "encodingFormat": _PARQUET,
                "sha256": entry.sha256,
            }
            for name, entry in files.items()
        ],
        "recordSet": [
            _record_set("_".join(name.removesuffix(".parquet").split("/")[1:]), name, columns)
            for name in files
        ],
    }
    return json.dumps(metadata, indent=1, ensure_ascii=False) + "\n"
