import signal
import sys

from compendium.commands import main

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _interrupt_once(*_: object) -> None:
    """A second Ctrl-C would cut the clean-up short and leave kernels running."""
    for stop in STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt


if __name__ == "__main__":
    for stop in STOP_SIGNALS:
        signal.signal(stop, _interrupt_once)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    sys.exit(main(sys.argv[1:]))
