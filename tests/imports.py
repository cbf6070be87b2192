"""The project files that a stage imports, directly or not."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
# These check settings and start the stage; they cannot change an output.
EXEMPT = {"stages/command.py", "vitdd/__init__.py"}


def imported(file, found=None):
    found = set() if found is None else found
    if file in found or file in EXEMPT:
        return found
    found.add(file)
    for node in ast.walk(ast.parse((ROOT / file).read_text())):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            names = [node.module, *(f"{node.module}.{name}" for name in names)]
        for path in (name.replace(".", "/") for name in names if name.startswith(("vitdd", "stages"))):
            for candidate in (f"{path}.py", f"{path}/__init__.py"):
                if (ROOT / candidate).exists():
                    imported(candidate, found)
    return found
