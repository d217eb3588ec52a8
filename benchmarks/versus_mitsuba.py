"""Times raywalk and Mitsuba 3 on the same scenes: for a sample, and for equal noise.

RAYWALK_SHARED=FOLDER python benchmarks/versus_mitsuba.py
RAYWALK_SHARED=FOLDER python benchmarks/versus_mitsuba.py --hard    # light that is hard to find

Needs mitsuba and matplotlib. Each scene has a process of its own. They load and compile together, then are
timed one by one while the others sleep. Exits with 1 if a scene fails, its two pictures differ, or with
--hard raywalk does not reach the relMSE.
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

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.versus import references, report, scene_list
from engine.commands.arguments import number
from engine.commands.arguments import size as read_size


def contend(name: str, args: argparse.Namespace, folder: Path, parent: Connection) -> None:
    os.environ["OPTIX_CACHE_PATH"] = str(folder)  # or the processes would queue for one database
    from benchmarks.versus.contest import Contest
    from benchmarks.versus.hard_contest import HardContest

    scene = scene_list.build(name, args.shared)
    contest = (
        HardContest(scene, references.Reference(name, args.shared, args.size), args.rel_mse, folder)
        if args.hard
        else Contest(scene, args.size, not args.no_noise, folder)
    )
    parent.send({})
    parent.recv()
    result, pictures = contest.measure()
    report.save_picture(args.out / f"{name}.png", pictures[:: (step := max(args.size[1] // 540, 1)), ::step])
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
        except EOFError, OSError:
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
        print(args.header, flush=True)
        for name, worker in workers.items():
            results[name] = failures[name] or worker.answer(time.monotonic() + args.timeout, go=True)
            worker.stop()
            print(args.row(name, results[name]), flush=True)
            (args.out / "results.json").write_text(
                json.dumps({"size": args.size, "scenes": results}, indent=1)
            )
    finally:
        for worker in workers.values():
            worker.stop()
    return results


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scenes", nargs="+", choices=[*scene_list.SCENES, *scene_list.HARD])
    parser.add_argument("--hard", action="store_true", help=f"compare on {', '.join(scene_list.HARD)}")
    parser.add_argument("--rel-mse", type=number(1e-4, 100), default=0.01, help="what --hard has to reach")
    parser.add_argument("--size", type=read_size, help="by default 1920x1080, or 384x216 with --hard")
    parser.add_argument("--out", type=Path, help="a folder for the results")
    parser.add_argument("--no-noise", action="store_true", help="leave out the time to equal noise")
    parser.add_argument(
        "--timeout", type=float, default=86400, help="seconds for loading, and for each scene"
    )
    args = parser.parse_args()
    args.shared = Path(os.environ.get("RAYWALK_SHARED", "")).resolve()
    if not (args.shared / "yardstick").is_dir():
        parser.error("set RAYWALK_SHARED to the folder that holds yardstick/ and assets/")
    known = scene_list.HARD if args.hard else scene_list.SCENES
    args.scenes = args.scenes or list(known)
    if others := [name for name in args.scenes if name not in known]:
        parser.error(f"{others[0]} is {'not ' * args.hard}one of the scenes of --hard")
    args.size = args.size or (references.SIZE if args.hard else (1920, 1080))
    args.out = args.out or Path("build", "versus_mitsuba" + "_hard" * args.hard)
    if args.hard:
        references.check_size(parser, args.size)
        args.header, args.row = report.header(report.HARD_COLUMNS), report.hard_row
        args.method = report.HARD_METHOD.format(args.rel_mse)
    else:
        args.header = report.header(report.COLUMNS + report.NOISE_COLUMNS * (not args.no_noise))
        args.row, args.method = report.row, f"{report.METHOD}\n\n{scene_list.CHANGES}"
    if args.size[0] < 16 or args.size[1] < 9:
        parser.error("--size must be at least 16x9")
    return args


def main() -> int:
    args = arguments()
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        results = run(args, Path(scratch))
    if not (finished := [result for result in results.values() if "error" not in result]):
        return 1
    caption = "{device}, Mitsuba {mitsuba}, {0}x{1}".format(*args.size, **finished[0])
    summary = f"\n{report.targets(results)}\n\n{caption}. {args.method}"
    print(summary, flush=True)
    table = [args.header, *map(args.row, results, results.values(), strict=True)]
    (args.out / "results.md").write_text("\n".join([*table, summary, ""]))
    report.plot(results, caption, args.out / "speedup.png")
    passed = (each["ours"]["reached"] if args.hard else each["difference"]["agrees"] for each in finished)
    return int(sum(passed) < len(results))


if __name__ == "__main__":
    sys.exit(main())
