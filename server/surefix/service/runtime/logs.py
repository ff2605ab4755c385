"""Logs as JSON lines, with no keys and no positions."""

import json
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from surefix.errors import UnavailableError

log = logging.getLogger("surefix")


def log_event(name: str, level: int = logging.INFO, **fields: Any) -> None:
    log.log(level, name, extra={"fields": fields})


class JsonLinesFormatter(logging.Formatter):
    """An exception is logged by its type and stack. Its message is left out, as it may quote the input."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            line["exception"] = record.exc_info[0].__name__
            frames = traceback.extract_tb(record.exc_info[2])
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)


def configure_logs(level: str) -> None:
    """Log to stderr. Libraries log only warnings, as uvicorn's lower levels log keys in query strings."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLinesFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    log.setLevel(level.upper())


class FailureLogger:
    """Catches the errors of a periodic task, and logs its first failure and its recovery."""

    def __init__(self, task: str) -> None:
        self._task, self._failing = task, False

    @contextmanager
    def catch_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._failing and isinstance(error, UnavailableError):
                log_event("outage", logging.WARNING, task=self._task, reason=str(error))
            elif not self._failing:
                log.exception("task failed", extra={"fields": {"task": self._task}})
            self._failing = True
        else:
            if self._failing:
                log_event("recovered", task=self._task)
            self._failing = False
