"""The routes for whoever runs the server: health, metrics and jobs."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from exemplar_store.server.exchange import current
from exemplar_store.server.failures import ForbiddenError, NoJobError
from exemplar_store.server.metrics import Exposition
from exemplar_store.server.replies import Failure
from exemplar_store.server.routes.common import service_of

_HEALTH_SECONDS = 5

router = APIRouter(responses={"4XX": {"model": Failure}, "503": {"model": Failure}})


class Health(BaseModel):
    status: Literal["ready"] = "ready"


class Job(BaseModel):
    id: str
    request: str
    state: Literal["waiting", "running", "stopping"]
    task: str | None
    progress: float | None = Field(description="The share of the task that is done.")
    seconds: float
    protected: bool = Field(description="Whether the read-only token is refused its cancelling.")


class Jobs(BaseModel):
    jobs: list[Job]


@router.get("/health")
async def health(request: Request) -> Health:
    """Tell whether the database answers. It needs no token."""
    await service_of(request).probe(_HEALTH_SECONDS)
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Give the counts of all the workers in Prometheus's format."""
    samples = (sample for state in service_of(request).states() for sample in state["samples"])
    return Response(bytes(Exposition(samples)), media_type="text/plain; version=0.0.4")


@router.get("/jobs")
async def jobs(request: Request) -> Jobs:
    """List the long requests under way, the oldest first."""
    found = (Job(**job) for state in service_of(request).states() for job in state["jobs"])
    return Jobs(jobs=sorted(found, key=lambda job: -job.seconds))


@router.delete("/jobs/{id}", status_code=202)
async def cancel(request: Request, id: str) -> Job:
    """Ask a job to stop. Its own reply tells whether it did, or had finished first."""
    service = service_of(request)
    job = next((job for job in (await jobs(request)).jobs if job.id == id), None)
    if job is None:
        raise NoJobError("No job with that id is under way. GET /jobs lists them.")
    if job.protected and not current.get().trusted:
        raise ForbiddenError("This token may cancel only the jobs that it began.")
    if service.board and id not in service.jobs.running:
        service.board.ask_to_cancel(job.id)
    service.jobs.cancel(id)
    return job.model_copy(update={"state": "stopping"})
