"""The table and the plot."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from engine.assets.images import write_image

Result = dict[str, Any]

TITLES = {
    "speedup": "Time per sample",
    "noise_speedup": "Time to Mitsuba's 64-sample relMSE",
    "hard_speedup": "Time to a relMSE in hard light",
}
TARGETS = [  # the figure, of what, at least, aim
    ("speedup", "geometric mean", 3, 4),
    ("speedup", "sponza", 3, 4),
    ("speedup", "worst scene", 2, 3),
    ("noise_speedup", "geometric mean", 6, 10),
    ("noise_speedup", "worst scene", 4, 6),
    ("hard_speedup", "geometric mean", 6, 12),
    ("hard_speedup", "worst scene", 2, 4),
]
COLUMNS = [
    "Mitsuba ms/sample",
    "raywalk ms/sample",
    "Speed-up",
    "raywalk ms, one sample a call",
    "Means differ",
    "Blocks differ (noise alone)",
]
NOISE_COLUMNS = ["Mitsuba's best", "relMSE", "Mitsuba ms", "raywalk ms", "raywalk samples", "Speed-up"]
METHOD = (
    "Wall-clock times of warm calls of 64 samples, roulette off, each ending with a numpy array."
    " In brackets: the device's time alone."
)
HARD_COLUMNS = [
    "Mitsuba's best",
    "Mitsuba ms",
    "Ruled out (its light)",
    "raywalk ms",
    "Samples",
    "relMSE",
    "Light",
    "Speed-up",
]
HARD_METHOD = (
    "Wall-clock times of warm calls to relMSE {} against the stored picture, less that picture's own."
    " raywalk's is of the fewest samples that were seen to reach it; in brackets, the device's time alone."
    " Mitsuba has the best of two integrators and three roulette settings, without those that converge to a"
    " wrong picture. Its time is of a call with about enough samples, corrected as 1/n, or where marked is"
    " extrapolated as 1/n from a short call."
)


def _line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def header(columns: list[str]) -> str:
    return f"{_line('Scene', *columns)}\n|---|{'---:|' * len(columns)}"


def row(name: str, result: Result) -> str:
    if "error" in result:
        return _line(name, f"failed: {result['error']}")
    apart = result["difference"]
    cells = [
        "{mitsuba_ms:.2f} ({mitsuba_device_ms:.2f})".format(**result),
        "{raywalk_ms:.2f} ({raywalk_device_ms:.2f})".format(**result),
        "**{speedup:.2f}x** ({device_speedup:.2f}x)".format(**result),
        "{single_ms:.1f} ({single_device_ms:.2f})".format(**result),
        f"{apart['mean']:.2%}",
        f"{apart['blocks']:.2%} ({apart['block_noise']:.2%}){'' if apart['agrees'] else ' **too much**'}",
    ]
    if best := result.get("best"):
        roulette = f"roulette from {best['roulette_from']}" if best["roulette_from"] else "no roulette"
        cells += [f"{best['sampler']}, {roulette}", f"{best['rel_mse']:.3g}"]
        cells += ["{ms:.0f} ({device_ms:.0f})".format(**best)]
        if reached := result["reached"]:
            ratios = f"**{result['noise_speedup']:.2f}x** ({best['device_ms'] / reached['device_ms']:.2f}x)"
            cells += ["{ms:.0f} ({device_ms:.0f})".format(**reached), reached["samples"], ratios]
        else:
            cells += ["not reached", result["tries"][-1]["samples"], ""]
    return _line(name, *cells)


def hard_row(name: str, result: Result) -> str:
    if "error" in result:
        return row(name, result)
    best, ours, trials = result["best"], result["ours"], result["trials"]
    right = {trial["integrator"] for trial in trials if trial["is_right"]}
    wrong = {trial["integrator"]: trial["light"] for trial in trials if trial["integrator"] not in right}
    return _line(
        name,
        best["integrator"] if best else "none",
        f"{best['ms']:,.0f}{' (extrapolated)' * best['extrapolated']}" if best else "never",
        ", ".join(f"{integrator} ({light:.1%})" for integrator, light in wrong.items()),
        "{ms:,.1f} ({device_ms:,.1f})".format(**ours) if ours["reached"] else "not reached",
        ours["samples"],
        f"{ours['rel_mse']:.4f}",
        f"{ours['light']:.1%}",
        f"**{result['hard_speedup']:.2f}x**" if result["hard_speedup"] else "",
    )


def save_picture(path: Path, light: np.ndarray) -> None:
    light = light.clip(0)
    write_image(path, (255 * (light / (1 + light)) ** (1 / 2.2)).astype(np.uint8))


def _ratios(results: dict[str, Result], figure: str) -> dict[str, float]:
    return {name: result[figure] for name, result in results.items() if result.get(figure)}


def targets(results: dict[str, Result]) -> str:
    lines = [_line("Speed-up", "Measured", "At least", "Aim", ""), "|---|---:|---:|---:|---|"]
    for figure, subject, least, aim in TARGETS:
        if not (ratios := _ratios(results, figure)):
            continue
        overall = {"geometric mean": geometric_mean(ratios.values()), "worst scene": min(ratios.values())}
        if ratio := (ratios | overall).get(subject):
            verdict = "aim met" if ratio >= aim else "met" if ratio >= least else "missed"
            if subject in overall and len(ratios) < len(results):
                verdict = f"only {len(ratios)} of {len(results)} scenes"
            lines.append(
                _line(f"{TITLES[figure]}, {subject}", f"{ratio:.2f}x", f"{least}x", f"{aim}x", verdict)
            )
    return "\n".join(lines)


def plot(results: dict[str, Result], caption: str, path: Path) -> None:
    from matplotlib.figure import Figure

    panels = {figure: ratios for figure in TITLES if (ratios := _ratios(results, figure))}
    if not panels:
        return
    page = Figure((max(5.5 * len(panels), 8), 4.5), layout="constrained")
    page.suptitle(caption, fontsize=10)
    for axes, (figure, ratios) in zip(
        page.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        values = [*ratios.values(), geometric_mean(ratios.values())]
        bars = axes.barh([*ratios, "geometric mean"], values, color=["#6c9bd2"] * len(ratios) + ["#1f4e8c"])
        axes.bar_label(bars, fmt="%.1fx", padding=3)
        axes.axvline(1, color="grey", linewidth=1)
        axes.set(title=TITLES[figure], xlabel="times as fast as Mitsuba")
        axes.margins(x=0.12)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    page.savefig(path, dpi=130)
