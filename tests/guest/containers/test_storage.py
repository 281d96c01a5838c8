import random

import pytest

from sandboxx_guest.containers.ole import open_ole
from sandboxx_guest.containers.storage import Storage
from support.ole_builder import compound, tree_of


@pytest.mark.parametrize("largest", [0, 4095, 4096, 65_000, 16 << 20])
def test_a_storage_is_written_out_whole_and_alone(largest):
    noise = random.Random(largest).randbytes
    inner = {f"stream {n}": noise(n * 37) for n in range(40)}
    inner |= {"large": noise(largest), "deeper": {"\x01Ole": b"state", "Ünï": {"x": b"y"}}}
    outer = Storage(open_ole(compound({"secret": b"of the parent", "Object": inner})))
    written = b"".join(outer.storage("object").written_out())
    assert tree_of(written) == inner
    assert b"of the parent" not in written
