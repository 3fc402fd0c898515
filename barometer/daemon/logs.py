"""Structured logs on standard error: JSON lines, or readable ones on a terminal."""

import logging
import sys

import structlog
from structlog.typing import Processor

log: structlog.stdlib.BoundLogger = structlog.get_logger("barometer")


def configure_logs() -> None:
    stamps: list[Processor] = [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso")]
    renderer: Processor = (
        structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=stamps,
            # Tracebacks are plain text: those that show local variables could show a secret.
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,
                renderer,
            ],
        )
    )
    # The libraries' own notes stay out: httpx's would print the webhook's address.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("barometer").setLevel(logging.INFO)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
