# From the top of the checkout: docker build --file deploy/Dockerfile --tag bmm-monitor .
# Add --build-arg EXTRAS=[vision] for the pretrained image encoder.
FROM python:3.11-slim-bookworm AS build
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY bmm bmm
COPY monitor monitor
COPY migrations migrations
RUN python -m venv /opt/bmm-monitor && /opt/bmm-monitor/bin/pip install --no-cache-dir ".$EXTRAS"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/bmm-monitor /opt/bmm-monitor
# `monitor backup` and `monitor restore` run pg_dump, pg_restore and psql.
RUN apt-get update && apt-get install -y --no-install-recommends postgresql-client && rm -r /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home --home-dir /data monitor
USER 10001
# Beyond loopback a role needs a token to start: MONITOR_ADMIN_TOKEN for the console, else MONITOR_METRICS_TOKEN.
ENV PATH=/opt/bmm-monitor/bin:$PATH HOME=/data MONITOR_HOME=/data MONITOR_HOST=0.0.0.0 MONITOR_PORT=8340
WORKDIR /data
VOLUME /data
EXPOSE 8340
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import os, urllib.request as r; r.urlopen('http://127.0.0.1:%s/healthz' % os.environ['MONITOR_PORT'])"]
ENTRYPOINT ["monitor"]
CMD ["run"]
