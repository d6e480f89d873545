"""Importing picdex changes nothing that other code in the process could notice."""

import subprocess
import sys

SCRIPT = """
import ast, csv, gc, importlib.util, logging, mimetypes, os, pathlib, sys, threading, warnings

import PIL.Image
from starlette.convertors import CONVERTOR_TYPES

PACKAGES = ("annotator", "taxonomy", "search_api", "indexer")
root = pathlib.Path(importlib.util.find_spec("indexer").origin).parents[1]
paths = [path for package in PACKAGES for path in sorted((root / package).rglob("*.py"))]


def state():
    loggers = {"": logging.root, **logging.root.manager.loggerDict}
    return {
        "log handlers": {name: list(each.handlers) for name, each in loggers.items() if getattr(each, "handlers", 0)},
        "pixel limit": PIL.Image.MAX_IMAGE_PIXELS,
        "url convertors": dict(CONVERTOR_TYPES),
        "csv field limit": csv.field_size_limit(),
        "mime types": mimetypes.inited,
        "environment": dict(os.environ),
        "warning filters": list(warnings.filters),
        "threads": threading.active_count(),
        "collector": (gc.isenabled(), gc.get_threshold()),
        "interpreter": (sys.getrecursionlimit(), list(sys.path)),
    }


# What libraries do when they are imported is not picdex's doing.
for statement in (statement for path in paths for statement in ast.parse(path.read_bytes()).body):
    if isinstance(statement, ast.Import | ast.ImportFrom):
        if not ast.unparse(statement).split()[1].startswith((*PACKAGES, "__future__")):
            exec(ast.unparse(statement), {})
before = state()
for path in paths:
    importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"))
print(*(name for name, value in state().items() if value != before[name]), sep="\\n", end="")
"""


def test_importing_every_module_leaves_process_wide_state_alone():
    changed = subprocess.run([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert changed.splitlines() == []
