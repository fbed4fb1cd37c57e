"""Shows the results of the benchmarks as a table, or writes them into the manual."""

import argparse
import json
import math
import re
from html import escape
from pathlib import Path
from typing import Any

Record = dict[str, Any]

HEADINGS = ["Work", "Peer", "plugpu", "Peer's", "Ratio", "Spread", "Target", "Verdict"]
RESULTS = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)

LINE_HEIGHT = 20
LABEL_WIDTH = 470
PLOT_WIDTH = 380
MARGIN = 60
COLOURS = {"met": "#2166ac", "missed": "#d6604d"}


def digits(value: float) -> str:
    """Three significant digits, or all that come before the point."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def notes_of(rows: list[Record]) -> list[str]:
    return list(dict.fromkeys(row["note"] for row in rows if row["note"]))


def figures(result: Record, unit: str) -> list[str]:
    ratio = result.get("ratio")
    has_spread = ratio and result["rounds"] > 1
    return [
        *(f"{digits(result[side]['median'])} {unit}" if side in result else ""
          for side in ("ours", "theirs")),
        digits(ratio["median"]) if ratio else "",
        f"{digits(ratio['low'])} to {digits(ratio['high'])}" if ratio and has_spread else "",
    ]


def cells(row: Record, notes: list[str]) -> list[str]:
    return [
        row["name"] + (f" ({notes.index(row['note']) + 1})" if row["note"] else ""),
        row["peer"],
        *figures(row, row["unit"]),
        f"{row['target']:.3g}" if "target" in row else "",
        row["verdict"] + (f", worst at {row['size']}" if "size" in row and "ratio" in row else ""),
    ]


def markdown(headings: list[str], body: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(headings, *body)]
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths)) + " |"
        for line in [headings, ["-" * width for width in widths], *body]
    )


def each_size(rows: list[Record]) -> list[str]:
    """The paragraphs that show every size of the rows that have several."""
    lines = [
        f"- {row['name']}: " + ", ".join(
            digits(size["ratio"]["median"]) if "ratio" in size else size["verdict"]
            for size in row["sizes"])
        for row in rows if any("ratio" in size for size in row.get("sizes", []))
    ]
    if not lines:
        return []
    return ["A row with a range shows its worst size. These are the ratios at every size, in steps "
            "of 4 from the smallest:", "\n".join(lines)]


def describe(machine: Record) -> str:
    parts = [f"{machine['gpu']}, CUDA {machine['cuda']}"] if "gpu" in machine else []
    parts.append(f"{machine['cores']} cores of {machine['cpu']}")
    parts += [f"PyTorch {machine['torch']}"] if "torch" in machine else []
    return "; ".join([*parts, machine["build"]]) + "."


def table(results: Record) -> str:
    """Markdown that also reads well on a terminal."""
    rows = results["rows"]
    notes = notes_of(rows)
    verdicts = [row["verdict"] for row in rows if "target" in row]
    paragraphs = [
        describe(results["machine"]),
        markdown(HEADINGS, [cells(row, notes) for row in rows]),
        "\n".join(f"{number}. {note[0].upper()}{note[1:].rstrip('.')}."
                  for number, note in enumerate(notes, 1)),
        f"A ratio above 1 favours plugpu. Of {len(verdicts)} targets, {verdicts.count('met')} are "
        f"met and {verdicts.count('missed')} missed.",
        *each_size(rows),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def chart(results: Record) -> str:
    """A bar for each row that has a target, on a logarithmic axis through 1."""
    rows = [row for row in results["rows"] if "ratio" in row and "target" in row]
    shown = [1, 2] + [value for row in rows for value in (row["target"], *row["ratio"].values())]
    first, last = math.floor(math.log2(min(shown))), math.ceil(math.log2(max(shown)))
    top = 2 * LINE_HEIGHT
    bottom = top + len(rows) * LINE_HEIGHT
    width, height = LABEL_WIDTH + PLOT_WIDTH + MARGIN, bottom + 2 * LINE_HEIGHT

    def place(ratio: float) -> float:
        return round(LABEL_WIDTH + PLOT_WIDTH * (math.log2(ratio) - first) / (last - first), 1)

    def text(x: float, y: float, anchor: str, words: str) -> str:
        return (f'<text x="{x}" y="{y}" dy="0.35em" text-anchor="{anchor}">'
                f"{escape(words)}</text>")

    def stroke(path: str, colour: str, thickness: int) -> str:
        return f'<path d="{path}" stroke="{colour}" stroke-width="{thickness}"/>'

    shapes = [
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(width / 2, LINE_HEIGHT, "middle",
             "How many times better than the peer. A black mark is the target; red misses it."),
    ]
    for power in range(first, last + 1):
        x = place(2.0**power)
        shapes.append(stroke(f"M{x} {top}V{bottom}", "#555555" if power == 0 else "#dddddd", 1))
        shapes.append(text(x, bottom + LINE_HEIGHT / 2, "middle", f"{2.0**power:g}"))
    for index, row in enumerate(rows):
        y = top + (index + 0.5) * LINE_HEIGHT
        ratio = row["ratio"]["median"]
        shapes += [
            text(LABEL_WIDTH - 10, y, "end", f"{row['name']} / {row['peer']}"),
            stroke(f"M{place(1)} {y}H{place(ratio)}", COLOURS[row["verdict"]], 12),
            stroke(f"M{place(row['target'])} {y - 8}v16", "black", 2),
            text(place(max(1, ratio, row["target"])) + 6, y, "start", digits(ratio)),
        ]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="12">',
        *shapes,
        "</svg>\n",
    ])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON that scripts/bench left")
    parser.add_argument("--page", type=Path, help="rewrite this page's table, and the chart by it")
    arguments = parser.parse_args()
    results = json.loads(arguments.results.read_text(encoding="utf-8"))
    if arguments.page is None:
        print(table(results), end="")
        return
    page, replaced = RESULTS.subn(lambda _: table(results), arguments.page.read_text("utf-8"))
    if not replaced:
        parser.error(f"{arguments.page} does not mark where the results go")
    arguments.page.write_text(page, encoding="utf-8")
    arguments.page.with_suffix(".svg").write_text(chart(results), encoding="utf-8")


if __name__ == "__main__":
    main()
