"""Runs the unittest cases of a script as the C++ suites run theirs, and reports in TAP.

    SCRIPT         every case
    SCRIPT TEXT    the cases whose names contain TEXT
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import NoReturn

COMMAND_DEADLINE_SECONDS = 900


class Case(unittest.TestCase):
    """Each case has an empty folder, `scratch`, in which its commands run."""

    def setUp(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="plugpu-test-"))
        self.addCleanup(shutil.rmtree, self.scratch)

    def built(self, variable: str) -> str:
        """The value of a variable that the build gives the suite.

        An empty one means that this build leaves the thing out, and skips the case.
        """
        if variable not in os.environ:
            self.fail(f"{variable} is not set. Run this suite with `meson test`.")
        if not os.environ[variable]:
            self.skipTest(f"{variable} is empty: this build leaves it out")
        return os.environ[variable]

    def require_programs(self, *names: str) -> None:
        for name in names:
            if shutil.which(name) is None:
                self.skipTest(f"{name} is not installed")

    def attempt(self, *command: str | Path, **env: str | Path) -> subprocess.CompletedProcess[str]:
        variables = dict(os.environ, XDG_CACHE_HOME=str(self.scratch / "cache"))
        variables.update((name, str(value)) for name, value in env.items())
        return subprocess.run(
            command, cwd=self.scratch, env=variables, text=True, capture_output=True,
            stdin=subprocess.DEVNULL, timeout=COMMAND_DEADLINE_SECONDS,
        )

    def succeed(self, *command: str | Path, **env: str | Path) -> subprocess.CompletedProcess[str]:
        result = self.attempt(*command, **env)
        if result.returncode != 0:
            words = shlex.join(map(str, command))
            self.fail(f"{words} ended with {result.returncode}\n{result.stdout}{result.stderr}")
        return result


def report(number: int, name: str, case: unittest.TestCase) -> bool:
    result = unittest.TestResult()
    case.run(result)
    if not result.wasSuccessful():
        print(f"not ok {number} {name}")
        for _, trace in result.failures + result.errors:
            print("\n".join(f"# {line}" for line in trace.splitlines()))
    elif result.skipped:
        print(f"ok {number} {name} # SKIP {result.skipped[0][1]}")
    else:
        print(f"ok {number} {name}")
    sys.stdout.flush()
    return result.wasSuccessful()


def main(*classes: type[Case]) -> NoReturn:
    for variable in [name for name in os.environ if name.startswith("PLUGPU_")]:
        del os.environ[variable]
    # So that the devices are the same on every machine.
    os.environ["OCL_ICD_VENDORS"] = "/nonexistent"
    os.environ.pop("OCL_ICD_FILENAMES", None)
    cases = [
        (method.removeprefix("test_").replace("_", " "), each(method))
        for each in classes
        for method in vars(each)
        if method.startswith("test_")
    ]
    chosen = [(name, case) for name, case in cases if "".join(sys.argv[1:]) in name]
    passed = [report(number, name, case) for number, (name, case) in enumerate(chosen, start=1)]
    print(f"1..{len(passed)}")
    sys.exit(0 if passed and all(passed) else 1)
