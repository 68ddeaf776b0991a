"""A fixed number of jobs for a costly stage, each taking whole videos."""

import re
import zlib


def shard_names(count: int) -> list[str]:
    return [f"{number}-of-{count}" for number in range(1, count + 1)]


def in_shard(video: str, shard: str) -> bool:
    """A video's name alone decides its shard, so that adding a video moves no other."""
    number, count = map(int, shard.split("-of-"))
    return zlib.crc32(video.encode()) % count == number - 1


def shard_count(name: str) -> int:
    """Return the number of shards that `name` tells of, or 0 if it is not a shard's."""
    return int(found[1]) if (found := re.fullmatch(r"\d+-of-(\d+)", name)) else 0
