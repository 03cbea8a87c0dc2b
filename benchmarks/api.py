"""`dissensus api` against a bare encoder call, and against batch `predict`."""

import argparse
import asyncio
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from timing import timed

from dissensus import Workspace
from dissensus.jobs.process import tune_process

SHORT = "You people should all go back where you came from, number {}."
ROUNDS, CALLS_A_ROUND, CLIENTS, POSTS = 10, 50, 32, 1500


async def ask(port, texts):
    """The seconds that each reply takes. An HTTP library would use much of a core itself."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    seconds = []
    for text in texts:
        body, start = json.dumps({"posts": [{"text": text}]}).encode(), time.perf_counter()
        head = f"POST /v1/score HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        headers = await reader.readuntil(b"\r\n\r\n")
        assert headers.startswith(b"HTTP/1.1 200"), headers
        await reader.readexactly(int(headers.split(b"content-length: ")[1].split()[0]))
        seconds.append(time.perf_counter() - start)
    writer.close()
    return seconds


async def crowd(port, texts):
    left = iter(texts)
    return np.concatenate(await asyncio.gather(*(ask(port, left) for _ in range(CLIENTS))))


def bare_encoder(name):
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    return torch.inference_mode()(lambda text: model(**tokenizer(text, return_tensors="pt")))


def measure(workspace, run, port):
    encode, bare, served = bare_encoder(run.encoder.name), [], []
    for turn in range(ROUNDS):
        texts = [SHORT.format(turn * CALLS_A_ROUND + n) for n in range(CALLS_A_ROUND)]
        bare += [timed(lambda text=text: encode(text))[1] for text in texts]
        served += asyncio.run(ask(port, texts))
    bare, served = (1000 * statistics.median(each) for each in (bare, served))
    print(f"One short post: {served:.1f} ms, {served / bare:.2f} times a bare call's {bare:.1f} ms")

    texts = workspace.runs.dataset_of(run).items["text"].drop_duplicates().head(POSTS).tolist()
    with tempfile.TemporaryDirectory() as folder:  # where none of the texts is encoded already
        workspace.runs.export(run.name, Path(folder) / "run")
        copy = Workspace(Path(folder) / "home").runs.load(Path(folder) / "run")
        copy.predict(pd.DataFrame({"text": ["ready"]}))
        batch = len(texts) / timed(lambda: copy.predict(pd.DataFrame({"text": texts})))[1]
    waits, seconds = timed(lambda: asyncio.run(crowd(port, texts)))
    rate, (median, slow) = len(texts) / seconds, 1000 * np.quantile(waits, [0.5, 0.99])
    print(
        f"{CLIENTS} clients: {rate:.0f} posts a second, {rate / batch:.0%} of predict's {batch:.0f}"
    )
    print(f"Their wait: {median:.0f} ms at the median, and {slow:.0f} ms for 99 in 100")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="in the workspace of $DISSENSUS_HOME")
    name, workspace = parser.parse_args().run, Workspace()
    tune_process()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", "dissensus", "api", name, f"--port={port}"])
    try:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        measure(workspace, workspace.runs.get(name), port)
    finally:
        server.terminate()


if __name__ == "__main__":
    main()
