"""Shows the failed cases of a `meson test` run, and counts all of them.

    tally.py TESTLOG.json
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

# A TAP result, with the comment lines that follow it.
CASE = re.compile(r"^(?P<verdict>ok|not ok)\b(?P<title>.*)(?:\n#.*)*", re.MULTILINE)
OUTCOMES = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}


def count_suite(suite: dict[str, str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for case in CASE.finditer(suite.get("stdout", "")):
        if case["verdict"] == "not ok":
            counts["failed"] += 1
            print(f"\n{suite['name']}: {case[0]}")
        else:
            counts["skipped" if "# SKIP" in case["title"] else "passed"] += 1

    # A suite may crash or hang between its cases, and a plain program has no cases.
    outcome = OUTCOMES.get(suite["result"], "failed")
    if outcome == "failed" and not counts["failed"]:
        counts["failed"] += 1
        print(f"\n{suite['name']}: {suite['result']}")
        print(suite.get("stdout", ""), suite.get("stderr", ""), sep="")
    elif not counts:
        counts[outcome] += 1
    return counts


def main() -> int:
    log = Path(sys.argv[1])
    suites = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    counts = sum((count_suite(json.loads(suite)) for suite in suites), Counter[str]())
    if not counts:
        print("No test ran.")
        counts["failed"] = 1
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
