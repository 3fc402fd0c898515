"""The service that is left running: a clock that plans, and workers that do."""
