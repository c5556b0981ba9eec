"""An entry of a study's `data`."""

from markerlab.planfile import Settings


class DataFile(Settings):
    path: str
    site: str | None = None
