"""Changing params.yaml while keeping its comments and layout."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from vitdd.files import write_text
from vitdd.params import Params, load_params, read_yaml, validate
from vitdd.paths import PARAMS

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the checkout's top-level files here.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent


def current_params() -> Params:
    """The workspace's settings, or the defaults outside one."""
    return load_params(PARAMS if PARAMS.exists() and Path("stages").exists() else TEMPLATE / PARAMS)


def recipe(name: str) -> dict[str, Any]:
    table = YAML(typ="safe").load(Path(__file__).with_name("recipes.yaml"))
    return {key: values[table["recipes"].index(name)] for key, values in table["settings"].items()}


def edited(changes: dict[str, Any], path: Path) -> tuple[str, Params]:
    """The file's text with these dotted keys set, and the settings that it then holds."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 4096, True
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    document = read_yaml(path, yaml)
    for key, value in changes.items():
        *parents, last = key.split(".")
        section = document
        for parent in parents:
            if not isinstance(section.get(parent), dict):
                section[parent] = CommentedMap()
            if not (section := section[parent]):
                section.fa.set_block_style()
        if isinstance(value, list | dict):
            value = CommentedSeq(value) if isinstance(value, list) else CommentedMap(value)
            value.fa.set_flow_style()
        section[last] = value
    text = io.StringIO()
    yaml.dump(document, text)
    return text.getvalue(), validate(YAML(typ="safe").load(text.getvalue()))


def update_params(changes: dict[str, Any], path: Path = PARAMS) -> None:
    """Nothing is written unless the result is valid."""
    write_text(path, edited(changes, path)[0])


def recipe_params(name: str) -> Params:
    return edited(recipe(name), TEMPLATE / PARAMS)[1]
