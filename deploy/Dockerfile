# One image for each extra: `--build-arg EXTRA=NAME --target plain`, or `--target encoder` for Java.
FROM python:3.14.8-slim-bookworm AS build
ARG EXTRA
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY blankverse blankverse
COPY services services
COPY training training
COPY model_store/english model_store/english
COPY model_store/README.md model_store/LICENSE-tagger model_store/LICENSE-transformer model_store/
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt ".[${EXTRA}]"

FROM python:3.14.8-slim-bookworm AS base
# A new named volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home blankverse \
    && install -d -o blankverse -g blankverse \
        /trained /var/lib/blankverse/models /var/lib/blankverse/uploads
ENV PATH="/opt/venv/bin:${PATH}" \
    PYTHONUNBUFFERED=1 \
    TORCH_DISABLE_NATIVE_JIT=1 \
    BLANKVERSE_MODEL_STORE=/var/lib/blankverse/models \
    BLANKVERSE_UPLOAD_FOLDER=/var/lib/blankverse/uploads
WORKDIR /home/blankverse

FROM base AS encoder
# Debian keeps only the newest build of a package, so a pinned one would soon not install.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/venv /opt/venv
USER 10001
CMD ["blankverse", "encoder"]

FROM base AS plain
COPY --from=build /opt/venv /opt/venv
USER 10001
CMD ["blankverse", "--help"]
