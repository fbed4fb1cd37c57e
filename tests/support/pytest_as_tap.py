"""Makes pytest report in TAP, as the other suites do: pytest -p pytest_as_tap -p no:terminal."""

from typing import Any

reported: list[str] = []


def pytest_runtest_logreport(report: Any) -> None:
    if report.passed and report.when != "call":
        return
    reported.append(report.nodeid)
    line = f"{'not ok' if report.failed else 'ok'} {len(reported)} {report.nodeid}"
    if report.skipped:
        line += f" # SKIP {report.longrepr[2].removeprefix('Skipped: ')}"
    elif report.failed:
        line += "".join(f"\n# {text}" for text in report.longreprtext.splitlines())
    print(line, flush=True)


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        pytest_runtest_logreport(report)


def pytest_sessionfinish() -> None:
    print(f"1..{len(reported)}")
