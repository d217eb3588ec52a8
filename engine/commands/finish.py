"""What `--transparent`, `--background` and `--panorama` go with, and how a panorama is marked as one."""

import argparse
from pathlib import Path

from engine.core.errors import RaywalkError
from engine.core.types import Size

OPAQUE_SUFFIXES = (".jpg", ".jpeg", ".gif", ".mp4")


def check_finish(args: argparse.Namespace, output: Path) -> None:
    cutout = "--transparent" if args.transparent else "--background" * (args.background is not None)
    others = {"--live": args.live, "--raster": args.raster}
    lens = {f"--{name}": getattr(args, name) is not None for name in ("fov", "ortho", "aperture")}
    for option, clashes in (
        (cutout, others | {f"--view {args.view}": args.view != "path"}),
        ("--panorama" * args.panorama, others | lens),
    ):
        if option and (other := next((name for name, is_given in clashes.items() if is_given), None)):
            raise RaywalkError(f"{option} cannot be combined with {other}")
    if args.transparent and output.suffix.lower() in OPAQUE_SUFFIXES:
        raise RaywalkError(
            f"{output}: a {output.suffix} holds no alpha; use a .png or .exr, or --background COLOUR"
        )


def panorama_tags(size: Size) -> bytes:
    """The Photo Sphere XMP, by which viewers know to let one look around."""
    width, height = size
    tags = {"ProjectionType": "equirectangular", "UsePanoramaViewer": "True"}
    tags |= {f"CroppedArea{side}Pixels": "0" for side in ("Left", "Top")}
    for area in ("FullPano", "CroppedAreaImage"):
        tags |= {f"{area}WidthPixels": str(width), f"{area}HeightPixels": str(height)}
    fields = "".join(f' GPano:{name}="{value}"' for name, value in tags.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"{fields}/>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()
