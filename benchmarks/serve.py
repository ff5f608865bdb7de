"""`textcat serve` beside FastAPI around the plain scikit-learn pipeline. Prints a Markdown table.

Each client sends one test text, waits for the answer, and sends the next on the same connection.
The servers take turns, so that all of them meet the same state of the machine.
"""

import argparse
import asyncio
import json
import os
import pickle
import random
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

import psutil
import uvloop
from fastapi import FastAPI
from pydantic import BaseModel

PEERS = {"/predict": "`def`", "/predict-async": "`async def`"}


class Texts(BaseModel):
    texts: list[str]


def peer() -> FastAPI:
    """The usual service, in both of the usual ways. It gives labels alone, and no scores."""
    app, pipeline = FastAPI(), pickle.loads(Path(os.environ["PEER_MODEL"]).read_bytes())

    @app.post("/predict")
    def predict(body: Texts) -> dict[str, list[str]]:
        return {"predictions": pipeline.predict(body.texts).tolist()}

    @app.post("/predict-async")
    async def predict_async(body: Texts) -> dict[str, list[str]]:
        return predict(body)

    return app


@contextmanager
def server(*words: object) -> Iterator[tuple[int, psutil.Process]]:
    """Run `python -m WORDS --port N` on a free port, once it is listening."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with psutil.Popen([sys.executable, "-m", *map(str, words), "--port", str(port)]) as process:
        try:
            while not any(one.status == psutil.CONN_LISTEN for one in process.net_connections()):
                if process.poll() is not None:
                    sys.exit(f"{words[0]} did not start")
                time.sleep(0.1)
            yield port, process
        finally:
            process.terminate()


async def load(
    port: int, path: str, texts: Sequence[str], clients: int, seconds: float
) -> list[float]:
    """The seconds that each request took. Any answer but 200 is an error."""
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    bodies = (json.dumps({"texts": [text]}) for text in texts)
    requests = cycle([f"{head}Content-Length: {len(b)}\r\n\r\n{b}".encode() for b in bodies])
    taken, end = [], time.perf_counter() + seconds

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (start := time.perf_counter()) < end:
            writer.write(next(requests))
            headers = await reader.readuntil(b"\r\n\r\n")
            if not headers.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(headers.decode())
            await reader.readexactly(int(headers.partition(b"content-length:")[2].split()[0]))
            taken.append(time.perf_counter() - start)
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return taken


def main() -> None:
    from benchmarks import models  # not in the peer's process, whose memory is measured

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help=models.load.__doc__)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=5, help="of each turn")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--soak", type=int, default=60, help="seconds of load on textcat alone")
    chosen = parser.parse_args()
    corpus = models.load(chosen.corpus)
    texts = [document.text for document in corpus.test]
    random.Random(0).shuffle(texts)  # texts of one category share words, which flatters a batch

    def run(port: int, path: str, seconds: float) -> list[float]:
        return uvloop.run(load(port, path, texts, chosen.clients, seconds))

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        source = models.as_table(corpus.train + corpus.validation, folder / "known.csv")
        for tool in ("textcat", "plain"):
            models.train(tool, source, folder / tool)
        os.environ["PEER_MODEL"] = str(folder / "plain")
        port, ours = stack.enter_context(server("textcat_cli", "serve", folder / "textcat"))
        words = "uvicorn", "--factory", "benchmarks.serve:peer", "--log-level", "error"
        peers_port, _ = stack.enter_context(server(*words))
        targets = {"textcat": (port, "/predict")}
        targets |= {f"Plain, with {way}": (peers_port, path) for path, way in PEERS.items()}
        turns = [
            {name: run(*target, chosen.seconds) for name, target in targets.items()}
            for _ in range(chosen.turns)
        ]
        rates = {name: median(len(t[name]) for t in turns) / chosen.seconds for name in targets}
        print("| | Requests a second | Median | 99th percentile | textcat's lead |")
        print("|---|---:|---:|---:|---:|")
        for name, rate in rates.items():
            cuts = quantiles([1000 * one for turn in turns for one in turn[name]], n=100)
            lead = f"{rates['textcat'] / rate:.1f}×" * (name != "textcat")
            print(f"| {name} | {rate:,.0f} | {cuts[49]:.1f} ms | {cuts[98]:.1f} ms | {lead} |")
        if chosen.soak:
            before, answered = ours.memory_info().rss, len(run(port, "/predict", chosen.soak))
            print(
                f"\n{answered:,} requests in {chosen.soak} s, and none lost. Memory went from "
                f"{before / 1e6:.1f} MB to {ours.memory_info().rss / 1e6:.1f} MB."
            )


if __name__ == "__main__":
    main()
