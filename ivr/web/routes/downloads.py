"""Streams a list as a CSV file, in flat memory."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from fastapi import Request
from fastapi.responses import StreamingResponse

from ivr.web.backend import Backend
from ivr.web.routes.queries import ListQuery

MEDIA_TYPE = "text/csv"
# For the OpenAPI file.
OR_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {MEDIA_TYPE: {}}}}


def wants_csv(request: Request, query: ListQuery) -> bool:
    return query.format == "csv" or request.headers.get("accept", "").startswith(MEDIA_TYPE)


def csv_download(backend: Backend, name: str, chunks: Iterator[bytes]) -> StreamingResponse:
    """If the store fails midway the connection is cut, so no client takes a part for the whole."""

    async def stream() -> AsyncIterator[bytes]:
        while (chunk := await backend.run(lambda: next(chunks, None))) is not None:
            yield chunk

    disposition = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(stream(), headers=disposition, media_type=MEDIA_TYPE)
