# One image for each extra: `--build-arg EXTRA=NAME --target plain`. The target `with-model` adds
# the shipped model, and `encoder` adds Java. An empty TORCH_INDEX gives torch with CUDA.
FROM python:3.14.8-slim-bookworm AS dependencies
ARG EXTRA
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
WORKDIR /src
COPY pyproject.toml constraints.txt ./
COPY deploy/install-dependencies.sh deploy/requirements.py deploy/
RUN deploy/install-dependencies.sh /opt/venv "${EXTRA}"

# The source gets a layer of its own, so that an edit installs and copies no dependency again.
FROM dependencies AS source
COPY README.md ./
COPY model_store/README.md model_store/LICENSE-tagger model_store/LICENSE-transformer model_store/
COPY blankverse blankverse
COPY services services
COPY training training
RUN mkdir model_store/english \
    && /opt/venv/bin/pip install --no-cache-dir --no-deps --prefix /opt/source .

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
COPY --from=dependencies /opt/venv /opt/venv

FROM base AS encoder
# Debian keeps only the newest build of a package, so a pinned one would soon not install.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless \
    && rm -rf /var/lib/apt/lists/*
COPY --from=source /opt/source /opt/venv
USER 10001
CMD ["blankverse", "encoder"]

FROM base AS with-model
COPY model_store/english /opt/venv/lib/python3.14/site-packages/blankverse/english
COPY --from=source /opt/source /opt/venv
USER 10001
CMD ["blankverse", "--help"]

FROM base AS plain
COPY --from=source /opt/source /opt/venv
USER 10001
CMD ["blankverse", "--help"]
