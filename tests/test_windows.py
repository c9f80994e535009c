"""The reader, the service and the adapters import where Python has only what Windows gives it."""

import subprocess
import sys

IMPORT_ALL = """
import builtins, importlib, os, signal, sys

POSIX_MODULES = {"fcntl", "resource", "pwd", "grp", "termios", "tty", "pty", "syslog"}
POSIX_NAMES = {
    os: "geteuid getuid getgid fork register_at_fork killpg getpgid setsid sched_getaffinity wait4 nice "
    "mkfifo memfd_create pidfd_open uname sysconf O_NOFOLLOW O_CLOEXEC WNOHANG",
    signal: "SIGKILL SIGHUP SIGPIPE SIGALRM SIGPROF SIGXCPU SIGCHLD SIGUSR1 SIGSTOP setitimer alarm",
}


# Other libraries choose by the platform's name what to use, so only jsgate's modules get this view.
def as_on_windows(module):
    view = type(module)(module.__name__)
    vars(view).update({name: value for name, value in vars(module).items() if name not in POSIX_NAMES[module].split()})
    view.name = "nt"
    return view


VIEWS = {module.__name__: as_on_windows(module) for module in POSIX_NAMES}
real_import = builtins.__import__


def windows_import(name, globals=None, *arguments, **keywords):
    if (globals or {}).get("__name__", "").startswith("jsgate"):
        if name in POSIX_MODULES:
            raise ModuleNotFoundError(name)
        if name in VIEWS:
            return VIEWS[name]
    return real_import(name, globals, *arguments, **keywords)


builtins.__import__ = windows_import
for name in sys.argv[1:]:
    importlib.import_module(f"jsgate.{name}")
"""


def test_the_reader_the_service_and_the_adapters_import_without_posix():
    modules = [
        *("serving.reader", "serving.client", "serving.service.server", "serving.service.definition"),
        *("serving.scrapy_middleware", "serving.crawlee_adapter", "cli.crawling.read", "cli.deciding.serve"),
    ]
    run = subprocess.run([sys.executable, "-c", IMPORT_ALL, *modules], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
