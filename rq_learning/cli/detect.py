"""`rq-learning detect`: try the detector with the arm off."""

import itertools
from pathlib import Path

import click

from rq_learning.cli import options
from rq_learning.errors import InputError
from rq_learning.graph.parameter_file import read_parameters
from rq_learning.graph.parameters import FeatureExtractorSettings
from rq_learning.settings import field_types, parse_assignments


@click.command()
@click.argument("file", type=options.FILE_OR_FOLDER)
@click.option("--params", type=options.EXISTING_FILE, help="The parameter file of your runs.")
@click.option("--namespace", default="", help="Whose sections of that file to use.")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    help="A parameter of the feature extractor, such as hue=120. May be repeated.",
)
@click.option(
    "--out",
    type=options.FOLDER,
    help="A new or empty folder for the outlined frames: FILE's name with -detected unless given.",
)
@click.option("--frames", type=click.IntRange(1), default=10_000, help="Stop after this many.")
def detect(
    file: Path,
    params: Path | None,
    namespace: str,
    assignments: tuple[str, ...],
    out: Path | None,
    frames: int,
) -> None:
    """Outline the target in a photograph, a video or a bag."""
    import cv2  # slow to load, and --help does without it
    from PIL import Image

    from rq_learning.runs.footage import footage, is_photograph
    from rq_learning.vision.detection import annotated, make_detector
    from rq_learning.vision.follower import Follower

    cv2.setNumThreads(1)
    settings = _settings(params, namespace, assignments)
    photograph = is_photograph(file)
    detector = make_detector(settings)
    follower = Follower(detector, trust_first=photograph)
    folder = out or _unused(f"{file.resolve().stem}-detected")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name another folder with --out")
    count, seen, found = 0, 0, None
    for time, rgb in itertools.islice(footage(file, settings.image_topic), frames):
        found = follower.follow(rgb, time)
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(annotated(rgb, found)).save(folder / f"{count:06}.jpg", quality=90)
        count, seen = count + 1, seen + (found is not None)
    if not count:
        raise InputError(f"{file} holds no frames")
    click.echo(f"Found the target in {seen} of {count} frames ({seen / count:.0%})")
    if photograph and found is not None:
        column, row = found.centre
        click.echo(f"It is at column {column:.1f}, row {row:.1f}, {found.size:.0f} pixels in size")
    if not seen and (advice := detector.advice(rgb)):
        click.echo(advice)
    if count == frames:
        click.echo(f"Stopped at --frames {frames}")
    click.echo(f"Wrote the outlined frames to {folder}")


def _settings(
    params: Path | None, namespace: str, assignments: tuple[str, ...]
) -> FeatureExtractorSettings:
    values = read_parameters(params, "/" + namespace.strip("/")) if params else {}
    ours = {k: v for k, v in values.items() if k in field_types(FeatureExtractorSettings)}
    return FeatureExtractorSettings.from_mapping(ours | parse_assignments(assignments))


def _unused(name: str) -> Path:
    """Number the folders, so that two tries can be compared."""
    numbered = (Path(name if each == 1 else f"{name}-{each}") for each in itertools.count(1))
    return next(path for path in numbered if not path.exists())
