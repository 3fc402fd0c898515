FROM python:3.13-slim-trixie

RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium-headless-shell postgresql-client \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 10001 barometer \
    && install -d -o barometer -g barometer /var/lib/barometer

COPY . /src
ARG EXTRAS=""
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src${EXTRAS:+[$EXTRAS]}"

# Docker's default profile forbids the namespaces that Chromium's sandbox needs. The container confines it instead.
ENV BAROMETER_HOME=/var/lib/barometer BAROMETER_HOST=0.0.0.0 BAROMETER_BROWSER_SANDBOX=false
ENV BAROMETER_MODEL_CACHE=/var/lib/barometer/models HF_HOME=/var/lib/barometer/huggingface
USER barometer
WORKDIR /var/lib/barometer
CMD ["barometer", "run"]
