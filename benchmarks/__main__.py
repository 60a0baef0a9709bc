"""python -m benchmarks [PART [WORD ...]]"""

import argparse
import importlib

from benchmarks.measure import warm

PARTS = (
    "table",
    "first_run",
    "tools",
    "functions",
    "graphs",
    "quality",
    "sweep",
    "shapes",
    "cliffs",
    "growth",
    "thresholds",
    "workers",
    "million",
    "approximate",
    "device",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("part", nargs="?", choices=PARTS, help="by default, the first two")
    parser.add_argument("only", nargs="*", help="run only the rows that hold one of these words")
    arguments = parser.parse_args()
    warm()
    for part in [arguments.part] if arguments.part else PARTS[:2]:
        importlib.import_module(f"benchmarks.{part}").run(arguments.only)
        print()
