"""A peer on the disturbed histories. Runs in the peers' own environment."""

import json
import sys

from benchmarks.disturbed import errors
from benchmarks.peers import PEERS

if __name__ == "__main__":
    print(json.dumps(errors(PEERS[json.load(sys.stdin)])))
