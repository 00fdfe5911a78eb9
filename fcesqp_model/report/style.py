"""What the pictures share. They are drawn without pyplot, so no global state changes."""

import io

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

INK, MUTED = "#2b5f9e", "#aab4c0"

_NAME_LENGTH = 28
_COLOURS = [
    *(to_hex(colormaps["tab10"](j)) for j in range(10)),
    *(to_hex(colormaps["tab20b"](j)) for j in (0, 8, 4, 12, 16, 2, 9, 5, 14, 18)),
]


class Picture(Figure):
    """A figure that a notebook shows even though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        return to_png(self)


def to_png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=150, metadata={"Software": None})
    return content.getvalue()


def cluster_colour(cluster: int) -> str:
    return _COLOURS[cluster % len(_COLOURS)]


def drawable(name: object, otherwise: str) -> str:
    """A user's name for something, shortened; ``otherwise`` if the font lacks its script."""
    text, font = " ".join(str(name).split()), get_font(findfont(FontProperties()))
    if not all(font.get_char_index(ord(character)) for character in text):
        return otherwise
    half = _NAME_LENGTH // 2
    return text if len(text) <= _NAME_LENGTH else f"{text[: half - 1]}…{text[-half:]}"


def tidy(ax: Axes, grid: str) -> None:
    """Leave two pale spines, and grid lines across the axis ``grid``."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(MUTED)
    ax.tick_params(length=0, labelsize=9)
    (ax.xaxis if grid == "x" else ax.yaxis).grid(color="#e4e8ee")
    ax.set_axisbelow(True)
