"""Live cameras."""

import threading
from collections.abc import Callable, Sequence

from ror_assets.api.paths import PathLike, as_path
from ror_assets.incidents.live import watching
from ror_assets.incidents.live.models import watchers_of
from ror_assets.incidents.live.outbox import check_webhook
from ror_assets.incidents.live.sources import sources_of
from ror_assets.incidents.log.reporting import EventRow, event_row
from ror_assets.progress import console
from ror_assets.project.config import create_project, load_project, refuse_to_overwrite
from ror_assets.project.layout import CONFIG_FILE


def watch(
    sources: Sequence[str],
    project: PathLike,
    *,
    webhook: str | None = None,
    desk_url: str = watching.DESK_URL,
    on_event: Callable[[EventRow], object] = lambda row: None,
    stopping: threading.Event | None = None,
) -> None:
    """Watch these streams or recorders' folders until `stopping` is set. The project is made if need be."""
    folder = as_path(project).resolve()
    existing = load_project(folder) if (folder / CONFIG_FILE).exists() else None
    # Wrong input must leave no project behind.
    pattern = existing.recipe.incidents.log.camera_pattern if existing else None
    found = sources_of(sources, existing.inputs.cameras if existing else {}, folder, pattern)
    if webhook:
        check_webhook(webhook)
    refuse_to_overwrite(folder, "-p")
    loaded = existing or create_project(folder, None, {})
    console.print(f"Loading the models. Cameras: {', '.join(one.camera_id for one in found)}. Ctrl-C stops watching.")
    alerts = watching.Alerts(webhook, desk_url, lambda entry: on_event(event_row(entry)))
    watching.watch(loaded, found, watchers_of, alerts, stopping or threading.Event())
