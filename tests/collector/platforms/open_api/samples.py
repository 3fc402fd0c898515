import json

import pytest

from collector.simulator.server import Reply

both = pytest.mark.parametrize("platform", ["bluesky", "mastodon"])


def error(status, name=None, **headers):
    return Reply([json.dumps({"error": name})], status, headers)
