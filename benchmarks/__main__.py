"""Runs benchmark sections. A section is a module with a docstring and a `create_tables()` generator."""

import argparse
import importlib
import os
import sys
import time
from pathlib import Path

from benchmarks.cache import CACHE_VARIABLE
from benchmarks.tables import format_heading, replace_section
from surefix.errors import InputError

# The figures of these sections do not depend on the machine's load, so they can run side by side.
ACCURACY_SECTIONS = ["accuracy", "coverage", "movement", "ranging", "robustness", "no_survey", "papers"]
TIMING_SECTIONS = [
    "speed",
    "real_scans",
    "startup",
    "features",
    "events",
    "isolation",
    "scaling",
    "size",
    "soak",
]
SECTIONS = ACCURACY_SECTIONS + TIMING_SECTIONS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Print benchmark tables.")
    parser.add_argument(
        "sections",
        nargs="*",
        choices=SECTIONS,
        metavar="section",
        help=f"of {', '.join(SECTIONS)}; default: all",
    )
    parser.add_argument(
        "--cache", metavar="DIRECTORY", help=f"share trained models between runs; default: ${CACHE_VARIABLE}"
    )
    parser.add_argument(
        "--update", type=Path, metavar="MARKDOWN", help="replace each finished section in this file"
    )
    return parser.parse_args()


def run_section(name: str) -> str:
    """Print the section's Markdown as it is produced, and return all of it."""
    module = importlib.import_module(f"benchmarks.{name}")
    blocks = [f"{format_heading(name)}\n\n{(module.__doc__ or '').strip()}\n"]
    print(blocks[0], flush=True)
    for table in module.create_tables():
        blocks.append(table.format_markdown())
        print(blocks[-1], flush=True)
    return "\n".join(blocks)


def main() -> None:
    arguments = parse_arguments()
    if arguments.cache:
        os.environ[CACHE_VARIABLE] = arguments.cache
    if arguments.update:
        arguments.update.touch()
    failed_sections = []
    for name in arguments.sections or SECTIONS:
        start_s = time.perf_counter()
        try:
            markdown = run_section(name)
        except InputError as error:
            print(f"Error in {name}: {error}", file=sys.stderr)
            failed_sections.append(name)
            continue
        if arguments.update:
            document = arguments.update.read_text(encoding="utf-8")
            arguments.update.write_text(replace_section(document, markdown), encoding="utf-8")
        print(f"{name} took {time.perf_counter() - start_s:.0f} s", file=sys.stderr)
    if failed_sections:
        sys.exit(f"These sections did not run: {', '.join(failed_sections)}")


if __name__ == "__main__":
    main()
