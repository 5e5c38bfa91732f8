"""What the name of a video file says."""

import re
from pathlib import PurePosixPath

VIDEO_SUFFIXES = (
    *(".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".flv", ".wmv"),
    *(".asf", ".ogv", ".3gp", ".mxf", ".dav", ".h264", ".264", ".h265", ".hevc"),
)
"""In order of preference, where one id fits several files."""


def bare_id(video_id: str) -> str:
    """One form for `007.mp4`, `007`, and the `7` or `7.0` that a spreadsheet makes of it."""
    suffix = PurePosixPath(video_id).suffix
    stem = video_id.removesuffix(suffix) if suffix.lower() in VIDEO_SUFFIXES else video_id
    number = re.fullmatch(r"([0-9]+)(?:[.,]00?)?", stem)
    return (number[1].lstrip("0") or "0") if number else stem
