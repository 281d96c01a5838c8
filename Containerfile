# The portable build of the sandbox image: `sandboxx image build --base IMAGE`, or
#   docker build -f Containerfile -t sandboxx .
# BASE needs glibc, libstdc++, libseccomp and Python 3.11 or later with venv. Plain syntax only,
# since the Docker SDK drives the classic builder.
ARG BASE=docker.io/library/python:3.13-slim
FROM ${BASE} AS build
# sandboxx finds this stage by its label, to remove it after the build.
ARG STAGE=manual
LABEL sandboxx.stage=${STAGE}

# Models in image/tessdata go in too. A base that has no apt-get gets only those.
ARG OCR_PACKAGES="tesseract-ocr-osd tesseract-ocr-script-latn tesseract-ocr-script-cyrl tesseract-ocr-script-hans"
RUN if [ -n "$OCR_PACKAGES" ] && command -v apt-get >/dev/null; then \
      apt-get update -qq && apt-get install -qq --no-install-recommends $OCR_PACKAGES \
      || echo "WARNING: the OCR data could not be installed, so scans will not be read"; \
    fi

COPY image /src
RUN python3 -m venv /venv && /venv/bin/python /src/assemble.py /rootfs --models \
    $(ls /usr/share/tesseract-ocr/*/tessdata/*.traineddata 2>/dev/null) \
    $(ls /src/tessdata/*.traineddata 2>/dev/null)

FROM scratch
COPY --from=build /rootfs /
LABEL sandboxx.image=1
USER 65534:65534
