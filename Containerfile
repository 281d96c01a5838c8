# The portable build of the sandbox image: `sandboxx image build --base IMAGE`, or
#   docker build -f Containerfile -t sandboxx .
# BASE needs glibc, libseccomp and Python 3.11 or later with venv. Plain syntax only, since the
# Docker SDK drives the classic builder.
ARG BASE=docker.io/library/python:3.13-slim
FROM ${BASE} AS build
COPY image /src
RUN python3 -m venv /venv && /venv/bin/python /src/assemble.py /rootfs

FROM scratch
COPY --from=build /rootfs /
LABEL sandboxx.image=1
USER 65534:65534
