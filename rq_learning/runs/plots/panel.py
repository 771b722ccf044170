"""The panel beside the arm, in rviz and in a film: the view, the legend and the error curve."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullLocator

from rq_learning.arrays import Pixels
from rq_learning.runs.plots import figures, sketches
from rq_learning.runs.view.error_curve import ErrorCurve
from rq_learning.runs.view.sketch import VALUES, Sketch

SIDE = 384  # [pixels]; in RGB a larger one would overflow Fast DDS's 512 kB of shared memory
VIEW_SIDE = 192  # [pixels]
_DPI, _FONT = 100, 8
_ERRORS = (0.3, 300.0)  # [mm]
# Left, bottom, width and height [pixels].
_VIEW, _BAR, _CURVE = (8, 168, VIEW_SIDE, VIEW_SIDE), (56, 136, 272, 9), (44, 34, 328, 76)


class Panel:
    """Axes and legend are drawn only when they change, since that takes ten times the rest."""

    def __init__(self) -> None:
        self._figure = Figure(figsize=(SIDE / _DPI, SIDE / _DPI), dpi=_DPI)
        self._canvas = FigureCanvasAgg(self._figure)
        self._layout: object = None

    def picture(self, sketch: Sketch, curve: ErrorCurve, camera: Pixels | None = None) -> Pixels:
        """Return the panel. The `camera`'s square frame, if given, lies under the arrows."""
        regions, half = sketch.regions, sketch.half_view
        layout = (half, curve.span, regions.meaning, sketch.arrows.meaning, sketch.predicts)
        if layout != self._layout:
            self._layout, self._background = layout, self._lay_out(sketch, curve.span)
        self._canvas.restore_region(self._background)
        artists: list[Artist] = []
        if camera is not None:
            artists.append(self._view.imshow(camera, extent=(-half, half, half, -half), alpha=0.6))
        times, errors = curve.points()
        artists += sketches.draw_view(self._view, sketch)
        artists += self._curve.plot(times, errors.clip(*_ERRORS), color=figures.COLOURS[0], lw=1.3)
        artists.append(self._text(8, 368, sketch.heading, weight="bold", size=_FONT + 1))
        artists.append(self._text(376, 368, sketch.error_text, ha="right", size=_FONT + 1))
        if regions.outlines:
            artists.append(self._text(52, 136, f"{regions.scale.vmin:.3g}", ha="right"))
            artists.append(self._text(332, 136, f"{regions.scale.vmax:.3g}"))
        for artist in artists:
            self._figure.draw_artist(artist)
            artist.remove()
        return np.asarray(self._canvas.buffer_rgba())[..., :3].copy()

    def _lay_out(self, sketch: Sketch, span: float) -> Any:
        self._figure.clear()
        self._view = self._axes(_VIEW)
        self._view.set(xticks=[], yticks=[])
        sketches.frame_view(self._view, sketch.half_view)
        self._view.legend(
            handles=sketches.legend_entries(sketch, live=True),
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            fontsize=_FONT,
        )
        if sketch.regions.outlines:
            bar = self._axes(_BAR)
            bar.imshow(np.linspace(0, 1, VALUES.N)[None], cmap=VALUES, aspect="auto")
            bar.set_axis_off()
            self._text(SIDE / 2, 150, f"Each region: {sketch.regions.meaning}", ha="center")
        self._curve = curve = figures.styled(self._axes(_CURVE))
        curve.set(xlim=(0, span), yscale="log", ylim=_ERRORS, yticks=(1, 10, 100))
        curve.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        curve.yaxis.set_minor_locator(NullLocator())
        curve.tick_params(labelsize=_FONT)
        curve.set_xlabel("time [s]", fontsize=_FONT, labelpad=0)
        self._text(8, 116, "error [mm]")
        self._canvas.draw()
        return self._canvas.copy_from_bbox(self._figure.bbox)

    def _axes(self, box: tuple[int, int, int, int]) -> Axes:
        left, bottom, width, height = (pixels / SIDE for pixels in box)
        return self._figure.add_axes((left, bottom, width, height))

    def _text(self, x: float, y: float, text: str, size: int = _FONT, **style: Any) -> Artist:
        return self._figure.text(x / SIDE, y / SIDE, text, fontsize=size, **style)
