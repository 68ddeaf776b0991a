"""A fixed number of jobs for a costly stage, each taking whole videos."""

import zlib


def shard_names(count: int) -> list[str]:
    return [f"{number}-of-{count}" for number in range(1, count + 1)]


def in_shard(video: str, shard: str) -> bool:
    """By name alone, so that adding a video moves no other."""
    number, count = map(int, shard.split("-of-"))
    return zlib.crc32(video.encode()) % count == number - 1
