"""Times raywalk and Mitsuba 3 on the same scenes: for a sample, and for equal noise.

RAYWALK_SHARED=FOLDER python benchmarks/versus_mitsuba.py

Needs mitsuba and matplotlib. Each scene has a process of its own. They load and compile together, then are
timed one by one while the others sleep. Exits with 1 if a scene fails or its two pictures differ.
"""

import argparse
import json
import multiprocessing
import os
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.versus import report, scene_list
from engine.assets.images import write_image
from engine.commands.arguments import size as read_size


def contend(name: str, args: argparse.Namespace, folder: Path, parent: Connection) -> None:
    os.environ["OPTIX_CACHE_PATH"] = str(folder)  # or the processes would queue for one database
    from benchmarks.versus.contest import Contest

    contest = Contest(scene_list.build(name, args.shared), args.size, not args.no_noise, folder)
    parent.send({})
    parent.recv()
    result, pictures = contest.measure()
    pictures = pictures[:: (step := max(args.size[1] // 540, 1)), ::step].clip(0)
    write_image(args.out / f"{name}.png", (255 * (pictures / (1 + pictures)) ** (1 / 2.2)).astype(np.uint8))
    parent.send(result)


class Worker:
    def __init__(self, name: str, args: argparse.Namespace, scratch: Path) -> None:
        (folder := scratch / name).mkdir()
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=contend, args=(name, args, folder, theirs))
        self._process.start()
        theirs.close()

    def answer(self, deadline: float, go: bool = False) -> report.Result:
        try:
            if go:
                self._pipe.send(None)
            if self._pipe.poll(max(deadline - time.monotonic(), 0)):
                return self._pipe.recv()
            cause = "it ran past --timeout"
        except (EOFError, OSError):
            self._process.join(2)
            cause = f"its process ended with code {self._process.exitcode}"
        self.stop()
        return {"error": cause}

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


def run(args: argparse.Namespace, scratch: Path) -> dict[str, report.Result]:
    start, results = time.monotonic(), {}
    workers = {name: Worker(name, args, scratch) for name in dict.fromkeys(args.scenes)}
    try:
        print("Loading and compiling...", file=sys.stderr, flush=True)
        failures = {name: worker.answer(start + args.timeout) for name, worker in workers.items()}
        print(f"That took {time.monotonic() - start:.0f} s.\n", file=sys.stderr)
        print(report.header(not args.no_noise), flush=True)
        for name, worker in workers.items():
            results[name] = failures[name] or worker.answer(time.monotonic() + args.timeout, go=True)
            worker.stop()
            print(report.row(name, results[name]), flush=True)
            (args.out / "results.json").write_text(
                json.dumps({"size": args.size, "scenes": results}, indent=1)
            )
    finally:
        for worker in workers.values():
            worker.stop()
    return results


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scenes", nargs="+", choices=scene_list.SCENES, default=list(scene_list.SCENES))
    parser.add_argument("--size", type=read_size, default=(1920, 1080))
    parser.add_argument(
        "--out", type=Path, default=Path("build/versus_mitsuba"), help="a folder for the results"
    )
    parser.add_argument("--no-noise", action="store_true", help="leave out the time to equal noise")
    parser.add_argument(
        "--timeout", type=float, default=86400, help="seconds for loading, and for each scene"
    )
    args = parser.parse_args()
    args.shared = Path(os.environ.get("RAYWALK_SHARED", "")).resolve()
    if not (args.shared / "yardstick").is_dir():
        parser.error("set RAYWALK_SHARED to the folder that holds yardstick/ and assets/")
    if args.size[0] < 16 or args.size[1] < 9:
        parser.error("--size must be at least 16x9")
    args.out.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch:
        results = run(args, Path(scratch))
    if not (finished := [result for result in results.values() if "error" not in result]):
        return 1
    caption = "{device}, Mitsuba {mitsuba}, {0}x{1}".format(*args.size, **finished[0])
    summary = f"\n{report.targets(results)}\n\n{caption}. {report.METHOD}\n\n{scene_list.CHANGES}"
    print(summary, flush=True)
    table = [report.header(not args.no_noise), *map(report.row, results, results.values())]
    (args.out / "results.md").write_text("\n".join([*table, summary, ""]))
    report.plot(results, caption, args.out / "speedup.png")
    return int(sum(result["difference"]["agrees"] for result in finished) < len(results))


if __name__ == "__main__":
    sys.exit(main())
