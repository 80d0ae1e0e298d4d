"""The `depdata` command."""

import argparse
import signal
import sys
from pathlib import Path

from depdata import site


def port(text: str) -> int:
    """Read a port's number. argparse quotes this function's name when it refuses one."""
    if not 0 <= int(text) <= 65535:
        raise ValueError(text)
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("depdata", description="The Dependent Data course.")
    commands = parser.add_subparsers(dest="command", required=True)

    summary = "open the book, and JupyterLab on your own copy of the activities"
    start = commands.add_parser("start", help=summary, description=summary)
    start.add_argument(
        "folder",
        metavar="FOLDER",
        type=Path,
        nargs="?",
        default="my-activities",
        help="where your work is kept (default: %(default)s)",
    )
    start.add_argument("--no-browser", action="store_true", help="only print the addresses")
    start.add_argument("--book-port", metavar="PORT", type=port, help="default: 8750 if it is free")
    start.add_argument("--lab-port", metavar="PORT", type=port, help="default: 8888 if it is free")

    summary = "write the book as a static website"
    book = commands.add_parser("book", help=summary, description=summary)
    book.add_argument("folder", metavar="FOLDER", type=Path, help="new, empty or an earlier build")
    book.add_argument("--url", help="where you will publish it, for its notebooks to link back to")
    book.add_argument(
        "--repository",
        metavar="OWNER/NAME",
        help="on GitHub, for the Open in Colab links (default: the one behind a github.io URL)",
    )
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        if options.command == "book":
            site.build_book(options.folder, options.url, repository=options.repository)
            print(f"The book is in {options.folder}. Its first page is index.html.")
        else:
            from depdata.start import start

            start(options.folder, options.book_port, options.lab_port, not options.no_browser)
    except KeyboardInterrupt:
        print("\nStopped.")
        return 0 if options.command == "start" else 130
    except (site.CommandError, OSError) as error:
        print(f"depdata: {error}", file=sys.stderr)
        return 1
    return 0
