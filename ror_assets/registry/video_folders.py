"""Which files the callers of a served system may ask about."""

import os
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import expanded

VARIABLE = "ROR_VIDEO_FOLDERS"
# `mlflow models serve`, and the images of `mlflow models build-docker`, set this for their workers.
_SET_BY_MLFLOWS_SERVER = "__pyfunc_model_path__"


def allowed_video(asked: str) -> Path:
    """The path to read. A program that loads the model for itself may read anything, unless it names folders.

    A refusal is the same whether or not the file exists, and names no folder.
    """
    folders = [expanded(name).resolve() for name in os.environ.get(VARIABLE, "").split(os.pathsep) if name]
    if not folders and _SET_BY_MLFLOWS_SERVER not in os.environ:
        return Path(asked)
    if not folders:
        raise RorError(f"This server may read no video. Start it with {VARIABLE} set to the folders that it may read.")
    if "\0" not in asked:
        paths = [Path(os.path.realpath(folder / asked)) for folder in folders]
        if inside := [path for path in paths if any(map(path.is_relative_to, folders))]:
            return next(filter(os.path.exists, inside), inside[0])
    raise RorError(f"{asked!r} is outside the folders that this server may read, which {VARIABLE} names.")
