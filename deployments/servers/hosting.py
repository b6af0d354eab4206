"""Inside a server's process: say when it is ready, and stop when standard input closes.

The kernel closes that pipe even after `kill -9` of the parent, so no server is left behind.
"""

import asyncio
import os
import socket
import sys
from collections.abc import Awaitable, Callable
from typing import NoReturn

import uvicorn
from starlette.types import ASGIApp

from rollcast.deployments.loading import lasting_objects
from rollcast.deployments.servers.addresses import is_loopback
from rollcast.deployments.servers.gate import Gate

Drain = Callable[[], Awaitable[None]]


def host(
    build: Callable[[], ASGIApp], *, credentials: str | None = None, drain: Drain | None = None
) -> NoReturn:
    ready = os.dup(1)
    os.dup2(2, 1)
    listener = socket.socket(fileno=int(sys.argv[1]))
    with lasting_objects():
        app = Gate(build(), is_loopback(listener.getsockname()[0]), credentials)
    config = uvicorn.Config(
        app, log_config=None, access_log=False, lifespan="on", timeout_graceful_shutdown=5
    )
    asyncio.run(_serve(uvicorn.Server(config), listener, ready, drain))
    # All is stored by now, and a run waits for this exit: skip the interpreter's slow teardown.
    os._exit(0)


async def _serve(
    server: uvicorn.Server, listener: socket.socket, ready: int, drain: Drain | None
) -> None:
    async def follow_parent() -> None:
        released = asyncio.Event()
        while not server.started:
            await asyncio.sleep(0.01)
        loop = asyncio.get_running_loop()
        loop.add_reader(0, released.set)
        try:
            os.write(ready, b"ready\n")
            await released.wait()
            loop.remove_reader(0)
            if drain is not None:
                await drain()
        finally:
            server.should_exit = True

    following = asyncio.create_task(follow_parent())
    await server.serve([listener])
    following.cancel()
