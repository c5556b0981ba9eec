"""Running fits on Dask, and keeping the finished ones."""
