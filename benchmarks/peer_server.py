"""The forest behind plain FastAPI, beside an endpoint that only parses the same body.

Run as `python -m benchmarks.peer_server FILE`, where FILE is from `save`. It prints its port.
"""

import pickle
import socket
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import uvicorn
from fastapi import FastAPI

from surefix.api.schemas.fixes import LocateRequest
from surefix.engine.data.scans import Scans
from surefix.engine.estimators.baselines.forest import NOT_HEARD


def to_onnx(forest: Any) -> bytes:
    from skl2onnx import to_onnx

    example = np.zeros((1, forest.n_features_in_), np.float32)
    return bytes(to_onnx(forest, example).SerializeToString())


def create_onnx_predict(onnx: bytes) -> Any:
    """`predict` under ONNX Runtime, on one core. It takes float32."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3  # it warns of the output's shape each time
    session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
    return lambda rows: session.run(None, {"X": rows})[0].reshape(-1, 2)


def save(file: Path, forest: Any, onnx: bytes, survey: Scans) -> None:
    columns = [(signal, ap) for signal in ("rtt_m", "rssi_dbm") for ap in survey.list_aps_with(signal)]
    file.write_bytes(pickle.dumps((forest, onnx, columns)))


def create_app(file: Path) -> FastAPI:
    forest, onnx, columns = pickle.loads(file.read_bytes())
    app, predictors = FastAPI(), {"forest": forest.predict, "onnx": create_onnx_predict(onnx)}

    @app.post("/parse")
    async def parse(request: LocateRequest) -> dict[str, int]:
        return {"readings": len(request.readings)}

    @app.post("/predict/{name}")
    async def predict(name: str, request: LocateRequest) -> dict[str, float]:
        heard = {reading.ap: reading for reading in request.readings}
        values = ((signal, getattr(heard.get(ap), signal, None)) for signal, ap in columns)
        row = [NOT_HEARD[signal] if value is None else value for signal, value in values]
        x_m, y_m = predictors[name](np.array([row], np.float32))[0].tolist()
        return {"x_m": x_m, "y_m": y_m}

    return app


if __name__ == "__main__":
    config = uvicorn.Config(create_app(Path(sys.argv[1])), log_level="warning", access_log=False)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(config).run([listener])
