# From the repository's root: docker build -f deploy/Dockerfile -t ivr .
FROM python:3.12-slim AS build
# sippy's dependencies compile where there is no wheel for the platform.
RUN apt-get update && apt-get install -y --no-install-recommends build-essential
COPY . /source
RUN python -m venv /opt/ivr && /opt/ivr/bin/pip install --no-cache-dir "/source[postgres]"

FROM python:3.12-slim
COPY --from=build /opt/ivr /opt/ivr
ENV PATH=/opt/ivr/bin:$PATH IVR_DATA=/data IVR_KEY_FILE=/key/store.key IVR_CACHE=/var/cache/ivr
# Containers can write to /dev/shm, even as another user or with a read-only root.
ENV NUMBA_CACHE_DIR=/dev/shm/numba
# With the models inside, a container starts without the internet. Any user can read them.
RUN ivr models && chmod -R a+rX /var/cache/ivr
# A container that is started as a user whom the image does not know has the group 0.
RUN useradd ivr && install -d -o ivr -g 0 -m 0770 /data /key /var/cache/ivr/prompts
USER ivr
VOLUME /data /key
ENTRYPOINT ["ivr"]
CMD ["serve", "--settings", "/etc/ivr/ivr.toml"]
