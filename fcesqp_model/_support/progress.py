"""Progress bars for long runs."""

from tqdm import tqdm


def progress_bar(description: str, total: int | None, show: bool) -> tqdm:
    """A bar on standard error that appears after two seconds, and only on a terminal."""
    return tqdm(desc=description, total=total, delay=2, leave=False, disable=None if show else True)
