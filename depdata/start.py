"""Serve the book, and JupyterLab on the learner's own copy of the activities."""

import json
import os
import secrets
import socket
import subprocess
import sys
import sysconfig
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from depdata import site
from depdata.paths import ACTIVITIES, BOOK_PORT, DATA
from depdata.site import CommandError

LOOPBACK = "127.0.0.1"
LAB_PORT = 8888
# No pop-up about news, and none of the instructor's menus and buttons.
LAB_SETTINGS = {
    "overrides.json": {
        "@jupyterlab/apputils-extension:notification": {"fetchNews": "false"},
        # The kernel's circle changes twice in a slider's move. In the toolbar, each change
        # has the browser lay out the page and measure every button.
        "@jupyterlab/notebook-extension:tracker": {"kernelStatus": {"showOnStatusBar": True}},
    },
    "page_config.json": {"disabledExtensions": {"@jupyter/nbgrader": True}},
}


def start(folder: Path, book_port: int | None, lab_port: int | None, browser: bool) -> None:
    """Run until JupyterLab stops or Ctrl-C is pressed."""
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    book = folder / ".book"
    # The learner's notebooks keep the address that they were copied with, so return to it.
    remembered = folder / ".book-port"
    linked_port = int(remembered.read_text()) if remembered.exists() else None
    with serve(book, free_port(book_port, linked_port or BOOK_PORT)) as port:
        lab_port = free_port(lab_port, LAB_PORT)
        book_url = f"http://localhost:{port}/"
        copy_activities(folder, book_url)
        if linked_port is None:
            remembered.write_text(str(port))
        elif linked_port != port:
            print(f"Your notebooks link to port {linked_port}. Use the book's address below.")
        if not site.is_current(book):
            # A new release of a library may warn. That must not keep a learner from working.
            site.build_book(book, strict=False)
        with jupyterlab(folder, lab_port) as (lab, lab_url):
            print(f"\n  The book:    {book_url}\n  JupyterLab:  {lab_url}\n")
            print(f"Your work is saved in {folder}. Press Ctrl-C here to stop.", flush=True)
            if browser:
                Thread(target=_open, args=(lab_url, book_url), daemon=True).start()
            lab.wait()


def copy_activities(folder: Path, book_url: str) -> None:
    """Copy the notebooks and data that the folder lacks. What is there is never touched."""
    for source in [*ACTIVITIES.glob("*.ipynb"), *DATA.glob("*.csv")]:
        with suppress(FileExistsError), (folder / source.name).open("xb") as copy:
            copy.write(site.linked_to(book_url, source.read_bytes()))


class _Pages(SimpleHTTPRequestHandler):
    def handle(self) -> None:
        with suppress(ConnectionError):  # a browser drops the frames that a slider has left behind
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve(folder: Path, port: int = 0) -> Iterator[int]:
    """Serve a folder to this computer alone, and give the port."""
    with ThreadingHTTPServer((LOOPBACK, port), partial(_Pages, directory=str(folder))) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def free_port(chosen: int | None, usual: int) -> int:
    """The port that the user chose; or else the usual one if it is free, or any other."""
    for port in [usual, 0] if chosen is None else [chosen]:
        with suppress(OSError), socket.create_server((LOOPBACK, port)) as listener:
            return listener.getsockname()[1]
    raise CommandError(f"Port {chosen} is not free. Choose another, or leave the option out.")


@contextmanager
def jupyterlab(folder: Path, port: int) -> Iterator[tuple[subprocess.Popen, str]]:
    """Run the course's JupyterLab in a folder, and give its process and its address."""
    token = secrets.token_hex(24)
    with TemporaryDirectory(prefix="depdata-", ignore_cleanup_errors=True) as scratch:
        log = Path(scratch, "log")
        with log.open("wb") as output:
            lab = subprocess.Popen(
                _lab_command(folder, port, Path(scratch)),
                cwd=scratch,  # a learner's own random.py must not be imported by the server
                env=_lab_environment(Path(scratch)) | {"JUPYTER_TOKEN": token},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        try:
            while lab.poll() is None and not _listens(port):
                time.sleep(0.1)
            if lab.returncode is None:
                yield lab, f"http://{LOOPBACK}:{port}/lab?token={token}"
            if lab.returncode:
                raise CommandError(f"JupyterLab stopped:\n{log.read_text(errors='replace')}")
        finally:
            lab.terminate()
            with suppress(subprocess.TimeoutExpired):
                lab.wait(timeout=15)
            lab.kill()


def _lab_command(folder: Path, port: int, scratch: Path) -> list[str]:
    for name, settings in LAB_SETTINGS.items():
        (scratch / name).write_text(json.dumps(settings))
    return [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        f"--ip={LOOPBACK}",
        f"--port={port}",
        "--ServerApp.port_retries=0",
        "--ServerApp.kernel_websocket_connection_class=depdata.lab_connection.UndelayedConnection",
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.app_settings_dir={scratch}",
        f"--LabApp.workspaces_dir={folder / '.workspaces'}",  # the open tabs belong to this folder
    ]


def _lab_environment(scratch: Path) -> dict[str, str]:
    """Put this Python first, ahead of any other kernel that is called python3."""
    from ipykernel.kernelspec import write_kernel_spec

    write_kernel_spec(scratch / "kernels" / "python3")
    first = {"JUPYTER_PATH": str(scratch), "PATH": sysconfig.get_path("scripts")}
    return os.environ | {
        name: os.pathsep.join(filter(None, [path, os.environ.get(name)]))
        for name, path in first.items()
    }


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def _open(*urls: str) -> None:
    for url in urls:
        webbrowser.open(url)
