"""What every role answers on its port, for Prometheus and for supervisors."""

from collections.abc import Iterator, Mapping

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from monitor import metrics
from monitor.analysis.figures import Figures
from monitor.runtime import readiness
from monitor.runtime.roles import Service


class Scrape:
    """The process's own counters, and the figures that are worked out on request."""

    def __init__(self, service: Service) -> None:
        self._daemon, self._figures = service.daemon, Figures(service.db)

    def collect(self) -> Iterator[Metric]:
        yield from REGISTRY.collect()
        working = {name: state == readiness.OK for name, state in readiness.job_states(self._daemon.jobs).items()}
        for figure, reading in [(metrics.JOB_WORKING, working), *self._figures.read()]:
            family = GaugeMetricFamily(figure.name, figure.help, labels=[figure.label] if figure.label else [])
            if isinstance(reading, Mapping):
                for label_value, value in reading.items():
                    family.add_metric([label_value], value)
            else:
                family.add_metric([], reading)
            yield family


def router(service: Service) -> APIRouter:
    routes = APIRouter(include_in_schema=False, default_response_class=PlainTextResponse)
    scrape = Scrape(service)

    @routes.get("/metrics")
    def expose() -> Response:
        return Response(generate_latest(scrape), media_type=CONTENT_TYPE_LATEST)

    @routes.get("/healthz")
    async def healthz() -> str:
        return "ok\n"

    @routes.get("/readyz")
    def readyz() -> Response:
        states = readiness.states(service)
        ready = all(state in readiness.READY for state in states.values())
        lines = ["ready" if ready else "not ready", *(f"{name}: {state}" for name, state in states.items())]
        return PlainTextResponse("\n".join(lines) + "\n", status_code=200 if ready else 503)

    return routes
