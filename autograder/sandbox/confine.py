"""Confining a process with the Linux kernel's own means. None of them needs privileges.

Landlock decides which files it can open. A seccomp filter allows only the system calls that
computing needs, which leaves out sockets, new processes, signals and changes of permission.
"""

import ctypes
import errno
import os
import resource
import signal
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil
import pyseccomp as seccomp
from landlock import FSAccess, Ruleset

import autograder
import depdata.paths
from autograder.sandbox import limits

_SYSTEM_FOLDERS = ["/lib", "/lib64", "/usr/lib", "/usr/share/fonts", "/usr/share/zoneinfo"]
_SYSTEM_FILES = ["/dev/urandom", "/etc/ld.so.cache"]
_HARMLESS_CALLS = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    fsync fdatasync ftruncate sendfile stat fstat lstat newfstatat statx statfs fstatfs access
    faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir umask
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap munmap mremap mprotect madvise futex rseq set_robust_list set_tid_address
    sched_yield sched_getaffinity exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack alarm setitimer getitimer pause
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    sendto recvfrom getsockname nanosleep clock_nanosleep clock_gettime clock_getres
    gettimeofday time times getrusage getrandom sysinfo uname
    getpid getppid gettid getuid geteuid getgid getegid
"""
_CLONE_THREAD = 0x10000
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2
_LIBC = ctypes.CDLL(None, use_errno=True)
_FD_COMMANDS = [0, 1, 2, 3, 4, 1030]  # dup and flags; not F_SETOWN, which sends signals
_FD_IOCTLS = [0x5421, 0x5450, 0x5451]  # FIONBIO, FIONCLEX, FIOCLEX


class Confinement:
    """Worked out once, in the fork server; entered by each of its children."""

    def __init__(self, private: Sequence[Path]) -> None:
        hidden = [path.resolve() for path in (*private, Path(autograder.__file__).parent)]
        roots = {path.resolve() for path in _libraries() if path.exists()}
        self._readable = {path for root in roots for path in _without(root, hidden)}
        self._listable = [root for root in roots if root.is_dir()]  # imports list folders
        self._hidden = hidden
        # To describe a failed import, Python lists every folder that it searched.
        self._searched = [
            folder
            for folder in sys.path
            if any(map(Path(folder).resolve().is_relative_to, self._listable))
        ]
        self._filter = _compiled(_system_call_filter())
        self._memory = psutil.Process().memory_info().vms + limits.MEMORY_BYTES

    def enter(self, scratch: Path) -> None:
        sys.path[:] = self._searched
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        for name, most in [
            (resource.RLIMIT_AS, self._memory),
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_FSIZE, limits.DISK_BYTES),
            (resource.RLIMIT_NOFILE, limits.OPEN_FILES),
        ]:
            ceiling = resource.getrlimit(name)[1]
            allowed = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
            resource.setrlimit(name, (allowed, allowed))

        ctypes.set_errno(0)  # the landlock package takes any leftover errno for a failure
        rules = Ruleset()
        rules.allow(*self._readable, rules=FSAccess.READ_FILE)
        rules.allow(*self._listable, rules=FSAccess.READ_DIR)
        rules.allow(os.devnull, rules=FSAccess.all_file() & ~FSAccess.EXECUTE)
        rules.allow(scratch)
        rules.apply()
        _prctl(_PR_SET_NO_NEW_PRIVS, 1)
        _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(self._filter))

    def trial(self, scratch: Path) -> str:
        """Enter, and say what is wrong with the result, if anything.

        On some shared file systems, Landlock accepts a rule and then grants nothing.
        """
        samples = [_a_file_in(root, self._hidden) for root in self._listable]
        self.enter(scratch)
        shared = (
            "as on Windows drives under WSL2 (/mnt/c) and in folders shared with Docker Desktop"
        )
        for sample in filter(None, samples):
            if not _can_open(sample, "rb"):
                return (
                    f"Confined code cannot read {sample.parent}. Landlock grants nothing there, "
                    f"{shared}. Install Python and this project on Linux's own disk, such as in "
                    "your home folder. The course folder can stay where it is."
                )
        if not _can_open(scratch / "trial", "wb"):
            return (
                f"Confined code cannot write in {scratch.parents[1]}. Landlock grants nothing "
                f"there, {shared}. Set TMPDIR to a folder on Linux's own disk."
            )
        if _can_open(Path(__file__), "rb"):
            return "Landlock is there, but hides no file. Grade on another machine."
        return ""


def _a_file_in(folder: Path, hidden: Sequence[Path]) -> Path | None:
    inside = [path for path in hidden if path.is_relative_to(folder)]
    files = (path for path in folder.rglob("*") if not any(map(path.is_relative_to, inside)))
    return next((p for p in files if p.resolve() == p and p.is_file() and _can_open(p, "rb")), None)


def _can_open(path: Path, mode: str) -> bool:
    try:
        path.open(mode).close()
    except PermissionError:
        return False
    return True


def _libraries() -> list[Path]:
    """Python, its packages and the lesson's data. Not sys.path: it can name a whole checkout."""
    return [
        *map(Path, _SYSTEM_FOLDERS + _SYSTEM_FILES),
        *map(Path, [*site.getsitepackages(), site.getusersitepackages()]),
        Path(sysconfig.get_path("stdlib")),
        Path(sys.base_prefix, "lib"),
        Path(depdata.paths.__file__).parent,
        depdata.paths.DATA,
    ]


def _without(root: Path, hidden: Sequence[Path]) -> Iterator[Path]:
    """Paths that cover `root` but for what is hidden in it: Landlock can only allow."""
    if not any(path.is_relative_to(root) for path in hidden):
        yield root
    elif root not in hidden:
        for entry in root.iterdir():
            if not entry.is_symlink():
                yield from _without(entry, hidden)


def _prctl(option: int, first: int, second: int = 0) -> None:
    if _LIBC.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class _FilterProgram(ctypes.Structure):
    _fields_ = [("instructions", ctypes.c_ushort), ("code", ctypes.c_char_p)]  # struct sock_fprog


def _compiled(calls: seccomp.SyscallFilter) -> _FilterProgram:
    """libseccomp's own `load` would compile the filter again in every worker."""
    with tempfile.TemporaryFile() as file:
        calls.export_bpf(file)
        file.seek(0)
        code = file.read()
    return _FilterProgram(len(code) // 8, code)


def _system_call_filter() -> seccomp.SyscallFilter:
    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        calls.add_rule(seccomp.ALLOW, name, *conditions)

    def bits(argument: int, mask: int, value: int) -> seccomp.Arg:
        return seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)

    for name in _HARMLESS_CALLS.split():
        allow(name)
    # Before Linux 6.2, Landlock lets O_TRUNC empty a file that is opened only to read.
    for name, flags in [("open", 1), ("openat", 2)]:
        allow(name, bits(flags, os.O_TRUNC, 0))
        allow(name, bits(flags, os.O_ACCMODE, os.O_WRONLY))
        allow(name, bits(flags, os.O_ACCMODE, os.O_RDWR))
    for command in _FD_COMMANDS:
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    for command in _FD_IOCTLS:
        allow("ioctl", seccomp.Arg(1, seccomp.EQ, command))
    allow("prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # to read a limit, not to set one
    allow("socketpair", bits(1, 0xF, 1))  # a stream pair, for asyncio, reaches nobody else
    allow("clone", bits(0, _CLONE_THREAD, _CLONE_THREAD))
    calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")  # so that libc falls back on clone
    return calls
