"""Editing YAML files that belong to the user, and keeping their comments and layout."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from vitdd.base.errors import UserError
from vitdd.base.yaml_files import read_yaml


def _editor(width: int = 4096) -> YAML:
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = width, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    return yaml


def load_document(path: Path) -> Any:
    """A mapping that remembers its comments."""
    if not path.is_file():
        raise UserError(f"There is no {path} here. Go to the workspace, or make one with `vitdd init DIR`.")
    document = read_yaml(path, _editor())
    if not isinstance(document, dict):
        raise UserError(f"{path} holds no settings. Restore it with `git checkout {path}`.")
    return document


def document_text(document: Any, width: int = 4096) -> str:
    """Lists in brackets are wrapped at `width`."""
    text = io.StringIO()
    _editor(width).dump(document, text)
    return text.getvalue()
