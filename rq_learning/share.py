"""Find the package's data files in a checkout, a colcon workspace or a pip install."""

from pathlib import Path


def share_path(relative: str) -> Path:
    """Return the path of a data file such as `urdf/scara.urdf`."""
    package = Path(__file__).resolve().parent
    folders = [package.parent, *(prefix / "share" / package.name for prefix in package.parents)]
    for folder in folders:
        if (folder / relative).is_file():
            return folder / relative
    raise FileNotFoundError(f"{relative} is missing from this installation of rq_learning")
