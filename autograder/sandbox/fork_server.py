"""The fork server: it pays for the imports once, then forks a confined worker on request.

It is a fresh interpreter, and it never sees a notebook or a key: the grader talks to each
worker over a socket of its own. So a worker finds nothing of either in its memory.
"""

import contextlib
import gc
import os
import socket
import sys
import tempfile
import traceback
import warnings
from collections.abc import Sequence
from pathlib import Path


def main() -> None:
    grader = socket.socket(fileno=int(sys.argv[1]))
    scratch, *private = map(Path, sys.argv[2:])
    gc.disable()  # loading makes no garbage worth the search
    with contextlib.suppress(Exception):  # the trial says why
        import autograder.sandbox.confine  # noqa: F401
    if not os.fork():
        try:
            grader.send(_trial(scratch, private).encode(errors="replace"))
        finally:
            os._exit(0)
    if os.wait()[1]:
        return
    with contextlib.suppress(ImportError, RuntimeError, OSError):  # the grader has been told
        _serve_forks(grader, private)


def _trial(scratch: Path, private: Sequence[Path]) -> str:
    """Confine this process, and say "ok" or what the instructor should do."""
    try:
        from autograder.sandbox.confine import Confinement

        return Confinement(private).trial(Path(tempfile.mkdtemp(dir=scratch))) or "ok"
    except Exception as error:
        return (
            f"A trial failed ({error}). Confinement needs the libseccomp library, and a system "
            "that lets a process use Landlock and seccomp."
        )


def _serve_forks(grader: socket.socket, private: Sequence[Path]) -> None:
    from autograder.sandbox.confine import Confinement
    from autograder.sandbox.worker import answer_requests

    _warm_up()
    confinement = Confinement(private)
    gc.freeze()  # or each worker's collector would touch, and so copy, every page
    gc.enable()
    states: dict[int, str] = {}
    # When the grader ends, however it ends, so does this loop, and the kernel ends the workers.
    while (message := socket.recv_fds(grader, 32, 1))[0]:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                states[ended[0]] = str(os.waitstatus_to_exitcode(ended[1]))
        if not (channels := message[1]):
            grader.send(states.get(int(message[0]), "unknown").encode())
        elif pid := os.fork():
            os.close(channels[0])
            states[pid] = "running"
            grader.send(str(pid).encode())
        else:
            try:
                grader.close()
                channel = socket.socket(fileno=channels[0])
                answer_requests(channel.makefile("rb"), channel.makefile("wb"), confinement.enter)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)


def _warm_up() -> None:
    """Use what answers use, so that its lazy imports and caches are paid for here."""
    import unittest.mock  # noqa: F401

    import matplotlib.pyplot  # noqa: F401
    import numpy as np
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    import depdata
    from depdata.checks import inputs

    for name in dir(depdata):
        if name.startswith("load_"):  # public tables: a worker draws its own hidden sample
            inputs.build({"data": name.removeprefix("load_")})
    depdata.simulate_visits(0).pivot_table("sbp_mmhg", "id", "visit")
    data = depdata.simulate_clinics(0).head(200)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        binomial = sm.families.Binomial()
        smf.mixedlm("sbp ~ smoker", data, groups="clinic_id").fit(method=["bfgs", "powell"])
        smf.gee("referred ~ age", "clinic_id", data, family=binomial).fit().conf_int()
        depdata.robust(smf.glm("referred ~ age", data, family=binomial).fit(), "clinic_id")
    for name in ["analyse", "glmm", "icc", "odds_ratios", "satterthwaite"]:
        getattr(depdata, name)


if __name__ == "__main__":
    main()
    os._exit(0)
