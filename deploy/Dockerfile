# Workers must match the driver's Python: docker compose build --build-arg PYTHON=3.12
ARG PYTHON=3.11
FROM python:${PYTHON}-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY platform /source/platform
RUN pip install --no-cache-dir -c /source/constraints.txt '/source[server]' \
    && useradd --create-home --uid 10001 markerlab \
    && install -d -o markerlab /data/artifacts

USER 10001
WORKDIR /home/markerlab
ENV NUMBA_CACHE_DIR=/home/markerlab/.numba OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
CMD ["markerlab", "--help"]
