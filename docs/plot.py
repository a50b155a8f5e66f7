"""Draws accuracy_latency.svg from the table in benchmarks.md: python docs/plot.py"""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent


def nwpu_rows() -> list[dict[str, str]]:
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    table = next(block for block in page.split("\n\n") if block.startswith("| Model |"))
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
    named = (dict(zip(header, row, strict=True)) for row in rows)
    return [row for row in named if row["Test split"] == "NWPU"]


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"})
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    for row in nwpu_rows():
        point = float(row["Inference"].removesuffix(" ms")), float(row["mAP50"])
        is_ours = row["Model"].startswith("`")
        axes.plot(*point, "o" if is_ours else "s", color="tab:blue" if is_ours else "grey")
        label = f"{row['Model'].strip('`')}\n{row['File']}, {row['Training']}"
        axes.annotate(label, point, (5, 0), textcoords="offset points", va="bottom", size=8)
    axes.set(xscale="log", xlim=(2, 80), ylim=(65, 100))
    axes.set(xlabel="one int8 inference on one thread with AVX2 (ms)", ylabel="mAP50 on NWPU's test split")
    axes.set_xticks(ticks := [2, 5, 10, 20, 50], list(map(str, ticks)))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    figure.savefig(DOCS / "accuracy_latency.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
