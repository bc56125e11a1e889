"""YAML for recipes and manifests: bounded, and with errors that name the place."""

import re
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evenhand.schemas.errors import InputError

Model = TypeVar("Model", bound=BaseModel)

MAX_DEPTH = 50
MAX_ALIASED_VALUES = 100_000
_CHARACTERS_PER_VALUE = 100  # a long text counts as many values


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f'"{key.value}" is given twice', key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


# YAML 1.1 reads Norwegian's code "no" as false, a name like 2027-01-02 as a date, 010 as 8 and 3:16 as 196.
# Left as strings, they become whatever the field's type asks for.
_Loader.add_constructor(
    "tag:yaml.org,2002:int",
    lambda _, node: int(node.value) if re.fullmatch(r"[-+]?(0|[1-9][\d_]*)", node.value) else node.value,
)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
_Loader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value),
)


def _check_bounds(text: str, name: str) -> None:
    """Count what the aliases would expand to, without expanding them."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    values = aliased = 0
    for event in yaml.parse(text, _Loader):
        values += 1
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise InputError(f"{name}: the alias *{event.anchor} contains itself")
            values += sizes.get(event.anchor, 0)
            aliased += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // _CHARACTERS_PER_VALUE
            values += sizes[event.anchor] - 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = values - start
        if len(opened) > MAX_DEPTH:
            raise InputError(f"{name}: nested more than {MAX_DEPTH} levels deep")
        if aliased > MAX_ALIASED_VALUES:
            raise InputError(f"{name}: its aliases expand to more than {MAX_ALIASED_VALUES:,} values")


def parse_yaml(text: str, name: str) -> dict[str, Any]:
    try:
        _check_bounds(text, name)
        parsed = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        tabbed = "\t" in "".join(text.splitlines()[line : line + 1])
        hint = " (indent with spaces, not tabs)" if tabbed else ""
        raise InputError(f"{name}: line {line + 1}: {error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{name}: not YAML: {error}") from None
    if not isinstance(parsed, dict):
        raise InputError(f'{name}: expected keys and values, such as "name: my-dataset"')
    return parsed


class _Dumper(yaml.CSafeDumper):
    def represent_list(self, data: Any) -> yaml.SequenceNode:
        """A list of numbers stays on its key's line."""
        numbers = all(isinstance(item, int | float) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=numbers)


_Dumper.add_representer(list, _Dumper.represent_list)


def dump_yaml(values: dict[str, Any]) -> str:
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _explain(model: type[BaseModel], error: ErrorDetails) -> str:
    about_key = error["type"] in ("extra_forbidden", "missing")
    place = ""
    owner: type[BaseModel] | None = model
    for part in error["loc"][:-1] if about_key else error["loc"]:
        if isinstance(part, int):
            place += f"[{part}]"
        elif owner and part in owner.model_fields:  # other parts name a branch of a union
            place += f".{part}"
            owner = _model_in(owner.model_fields[part].annotation)
    if error["type"] == "extra_forbidden":
        key = str(error["loc"][-1])
        close = get_close_matches(key.lower(), list(owner.model_fields) if owner else [], n=1)
        problem = f'unknown key "{key}"' + (f' (did you mean "{close[0]}"?)' if close else "")
    elif error["type"] == "missing":
        problem = f'the key "{error["loc"][-1]}" is missing'
    elif error["type"] == "value_error":
        problem = error["msg"].removeprefix("Value error, ")
    elif error["type"] == "string_pattern_mismatch" and place.endswith("name"):
        problem = f'"{error["input"]}" must be letters and digits, with . _ or - between them'
    elif error["type"] == "model_type":
        problem = f"expected keys and values, not {error['input']!r:.60}"
    elif place.endswith(("api_key_env", "base_url")):  # the value may be a pasted key
        problem = error["msg"]
    else:
        problem = f"{error['msg'].replace('Input should', 'should')}, not {error['input']!r:.60}"
    return f"{place.lstrip('.')}: {problem}" if place else problem


def validate(model: type[Model], values: dict[str, Any], name: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also makes the right one go missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda each: (each["type"] != "extra_forbidden", -len(each["loc"])))
        raise InputError(f"{name}: {_explain(model, first)}") from None
