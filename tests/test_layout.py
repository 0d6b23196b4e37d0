"""The package's shape: no import circles, and no crowded folder."""

import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
MOST_FILES = 22


def test_no_python_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("satisfice", cache_dir=None)
    # The compiled module is not in the graph, so an import of it counts as one of the package.
    imports = {
        module: graph.find_modules_directly_imported_by(module) - {"satisfice"}
        for module in graph.modules
    }
    assert len(list(TopologicalSorter(imports).static_order())) > 100


def test_no_rust_modules_import_each_other_in_a_circle():
    imports = {
        file: {
            file.with_name(f"{name}.rs")
            for name in re.findall(r"^use super::(\w+)::", file.read_text("utf-8"), re.MULTILINE)
        }
        for file in (ROOT / "rust").glob("*/src/**/*.rs")
    }
    assert len(list(TopologicalSorter(imports).static_order())) > 20


def test_no_folder_is_crowded():
    package = ROOT / "python" / "satisfice"
    files = Counter(file.parent.relative_to(package).as_posix() for file in package.rglob("*.py"))
    assert {folder for folder, count in files.items() if count > MOST_FILES} <= {"claims/matching"}
