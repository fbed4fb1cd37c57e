"""Running the command as a user would: through pipes, or on a terminal."""

import contextlib
import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import tap

FAILURE, USAGE, NO_DEVICE = 1, 2, 3

# ESC, a C1 control, a byte that is not UTF-8, a quote, a line break and a right-to-left override.
HOSTILE_NAME = os.fsdecode(b'a\x1b[2J\xc2\x9b\xff"\n\xe2\x80\xaez')
UNSAFE_CHARACTER = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
OWN_ESCAPE = re.compile(r"\x1b\[[0-9;]*m|\r\x1b\[K")


class CommandCase(tap.Case):
    def setUp(self) -> None:
        super().setUp()
        self.command = self.built("COMMAND")
        # So that no real driver is started, and the backends are the same on every machine.
        self.env: dict[str, str | Path] = {"PLUGPU_BACKENDS": "cpu,unruly"}
        # A plugin may be started only once, and the cpu backend starts the original.
        self.env["UNRULY_BASE"] = shutil.copy(self.built("UNRULY_BASE"), self.scratch / "base")

    def plugpu(self, *arguments: str | Path, code: int = 0) -> subprocess.CompletedProcess[str]:
        result = self.attempt(self.command, *arguments, **self.env)
        self.assertEqual(result.returncode, code, result.stdout + result.stderr)
        return result

    def document(self, *arguments: str | Path, code: int = 0) -> Any:
        text = self.plugpu(*arguments, "--json", code=code).stdout
        self.assertTrue(text.isascii())
        return json.loads(text)

    def start(self, *arguments: str | Path, **streams: Any) -> subprocess.Popen[bytes]:
        variables = dict(os.environ, **{name: str(value) for name, value in self.env.items()})
        command: list[str | Path] = [self.command, *arguments]
        return subprocess.Popen(command, cwd=self.scratch, env=variables, **streams)

    def on_terminal(self, *arguments: str | Path) -> str:
        self.env = {"TERM": "xterm", "NO_COLOR": ""} | self.env
        screen, terminal = pty.openpty()
        shown = b""
        with self.start(*arguments, stdout=terminal, stderr=terminal):
            os.close(terminal)
            with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
                while chunk := os.read(screen, 65536):
                    shown += chunk
        os.close(screen)
        return shown.decode().replace("\r\n", "\n")

    def add_unruly_plugin(self, habit: str = "", folder_name: str = "plugins") -> Path:
        folder = self.scratch / folder_name
        folder.mkdir(exist_ok=True)
        self.env |= {"PLUGPU_PLUGIN_PATH": folder, "UNRULY_HABIT": habit}
        return Path(shutil.copy(self.built("UNRULY_PLUGIN"), folder))

    def assert_only_text(self, text: str) -> None:
        self.assertNotRegex(OWN_ESCAPE.sub("", text), UNSAFE_CHARACTER)

    def assert_documented(self, record: dict[str, Any]) -> None:
        page = Path(self.built("MAN_PAGE")).read_text()
        keys = page[page.index(".SH JSON"):page.index(".SH EXIT STATUS")]
        for key, value in record.items():
            self.assertRegex(keys, rf"\b{key}\b")
            if isinstance(value, list) and value and isinstance(value[0], dict):
                self.assert_documented(value[0])


def by(key: str, rows: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {row[key]: row for row in rows}
